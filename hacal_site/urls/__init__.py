"""Every URL table. `root` includes the others."""
