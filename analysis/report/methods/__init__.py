"""The Methods of a manuscript, filled in from the study and the run."""
