"""What staff watch while a study runs."""
