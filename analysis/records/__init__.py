"""Plain records that pass between the analysis and the rest of HACAL."""
