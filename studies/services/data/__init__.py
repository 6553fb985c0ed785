"""Collected data on its way in and out: imports, exports and the analysis's table."""
