"""Models of how people use advice, and the search for a policy through them. Only this package imports torch."""
