"""The tables and figures that need only the trials, and no model."""
