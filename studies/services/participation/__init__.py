"""A person's way through a study, from entry to completion or withdrawal."""
