"""Questions that are not trials: how each kind is read, and how a lab describes its own."""
