"""Reading, storing and changing a study's items and their stimuli."""
