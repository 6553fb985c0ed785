"""Measures, intervals, the comparison of arms, and power."""
