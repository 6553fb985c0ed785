import os

from django.core.wsgi import get_wsgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "hacal_site.settings")
site = get_wsgi_application()

from studies.survey.fast_path import with_fast_path  # noqa: E402  (its models need Django set up)

application = with_fast_path(site)
