"""Making and changing studies and their arms."""
