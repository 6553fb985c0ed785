"""The science: measures, behaviour models, policies and reports. No Django and no Celery."""
