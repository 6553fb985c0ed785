"""What a participant meets, as pure values. Nothing here queries the database or renders a page."""
