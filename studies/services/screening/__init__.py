"""Signs of careless or outside answers, and the people whom a plan's rules leave out."""
