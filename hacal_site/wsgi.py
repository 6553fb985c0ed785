import os

from django.core.wsgi import get_wsgi_application

from hacal_site.http.whole_body import refusing_cut_bodies

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "hacal_site.settings")
site = refusing_cut_bodies(get_wsgi_application())

from studies.survey.fast_path import with_fast_path  # noqa: E402  (its models need Django set up)

application = with_fast_path(site)
