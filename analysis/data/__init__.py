"""Trials in memory, and the scale that answers and advice are on."""
