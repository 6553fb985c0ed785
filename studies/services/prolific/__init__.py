"""Prolific's API. Pages only record what staff want, and `hacal prolific` makes every call."""
