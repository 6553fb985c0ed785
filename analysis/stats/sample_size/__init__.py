"""How many people and items a study needs to find its smallest effect of interest."""
