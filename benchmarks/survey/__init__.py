"""Our survey against the same task in oTree: `make bench-survey`."""
