"""The processes of an installation, and what they share: the data folder, the broker, the database and the logs."""
