"""What is computed: jobs, trained models and optimisations."""
