"""One trial: which a person gets, its steps, and its screens."""
