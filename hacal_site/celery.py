from celery import Celery

app = Celery("hacal")
app.config_from_object("django.conf:settings", namespace="CELERY")
# The current app is per thread, and web requests run on many.
app.set_default()
