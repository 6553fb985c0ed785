"""Choosing a policy with a trained model, and estimating its gain."""
