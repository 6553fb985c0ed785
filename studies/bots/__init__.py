"""Simulated people who take a study over HTTP."""
