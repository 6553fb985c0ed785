"""What participants are owed."""
