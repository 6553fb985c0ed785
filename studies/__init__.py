"""What is collected: studies, participants and their trials."""
