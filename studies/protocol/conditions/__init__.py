"""What an arm does to the advice, and what its people are told."""
