"""The pages that design a study: its answer format, items, arms and procedure."""
