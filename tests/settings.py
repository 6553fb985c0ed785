"""The real settings, in a throw-away data folder. Set DATABASE_URL and CELERY_BROKER_URL to test on servers."""

import atexit
import os
import shutil
import tempfile

os.environ["HACAL_DATA_DIR"] = tempfile.mkdtemp(prefix="hacal-test-")
atexit.register(shutil.rmtree, os.environ["HACAL_DATA_DIR"], ignore_errors=True)
# No test may reach Prolific itself, even on a machine that has a token.
os.environ |= {"HACAL_PROLIFIC_TOKEN": "", "HACAL_PROLIFIC_URL": "http://127.0.0.1:0"}
# Playwright keeps an event loop running in the thread of the tests.
os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"

from hacal_site.settings import *  # noqa: F403
from hacal_site.settings import DATA_DIR, DATABASES, EMBEDDED_DATABASE

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
# A file, not memory, so that threads and other processes share it as they do in use.
test_name = str(DATA_DIR / "test.sqlite3") if EMBEDDED_DATABASE else f"hacal_test_{os.getpid()}"
DATABASES["default"] |= {"TEST": {"NAME": test_name}, "CONN_MAX_AGE": 0}
