import os

from django.core.wsgi import get_wsgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "hacal_site.settings")
site = get_wsgi_application()

from studies.survey.shortcut import with_survey_shortcut  # noqa: E402  (its models need Django set up)

application = with_survey_shortcut(site)
