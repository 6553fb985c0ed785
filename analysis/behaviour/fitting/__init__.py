"""Training the behaviour models, and scoring them on held-out people."""
