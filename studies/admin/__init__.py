from studies.admin import lists  # noqa: F401
