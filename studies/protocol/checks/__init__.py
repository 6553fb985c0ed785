"""Whether a design makes sense, and whether it is finished."""
