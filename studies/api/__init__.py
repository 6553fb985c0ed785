"""The REST API for what is collected."""
