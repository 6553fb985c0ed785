"""How the survey reads and writes a run quickly: plain SQL, and what each process caches."""
