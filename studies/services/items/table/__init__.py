"""The items table: reading one, and making one to start from."""
