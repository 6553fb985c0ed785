"""A study's plan: its contrasts, its document, and freezing it."""
