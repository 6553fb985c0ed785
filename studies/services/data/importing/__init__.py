"""The parts of an import: what it would add, and the rows that it writes."""
