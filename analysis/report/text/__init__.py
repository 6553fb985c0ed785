"""The sentences of the report: its opening and its Methods."""
