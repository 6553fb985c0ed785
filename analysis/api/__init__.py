"""The Python API, which `hacal.py` re-exports and the commands on files call."""
