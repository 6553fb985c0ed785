"""What the report's Methods say of how a study was run. It is read from the protocol that the survey follows."""
