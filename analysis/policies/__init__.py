"""How advice is shown: the kinds of policy, and random exploration."""
