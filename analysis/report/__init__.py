"""The report: one self-contained page, with each of its figures and tables as a file for a manuscript."""
