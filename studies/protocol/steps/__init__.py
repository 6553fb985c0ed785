"""The kinds of page. Each module lists its own in `PAGES`, and `spec` finds them there."""
