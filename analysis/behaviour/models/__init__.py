"""The behaviour models: their features, networks and losses."""
