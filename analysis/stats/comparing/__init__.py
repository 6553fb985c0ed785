"""Comparing groups of trials: between people or within them, and counting both people and items."""
