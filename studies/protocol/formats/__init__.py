"""The answer formats: the slider, a choice among options, and a numeric estimate."""
