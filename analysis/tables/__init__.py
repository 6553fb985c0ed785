"""Tables in and out: the one reader behind every import, and the rule that keeps text as text in a CSV."""
