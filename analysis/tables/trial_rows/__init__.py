"""What a table of trials needs beyond the common reader: each format's columns, gaps, and signs of a misreading."""
