"""The words, numbers and money that participants read, in each language."""
