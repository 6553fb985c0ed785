"""A backup is one zip: a snapshot of the database, and the stimuli."""
