"""One settings file, driven by the environment. With nothing set, HACAL runs embedded in its data folder."""

from datetime import timedelta
from pathlib import Path

import environ
from django.http.request import split_domain_port

import hacal_site.celery  # noqa: F401  (every process sends its tasks through this app)
from hacal_site.runtime.data_folder import data_folder, private_database, stored_secret_key

env = environ.Env()
PACKAGE_DIR = Path(__file__).resolve().parent
DATA_DIR = data_folder()

DEBUG = env.bool("HACAL_DEBUG", default=False)
SECRET_KEY = env.str("HACAL_SECRET_KEY", default="") or stored_secret_key()

# Naming the site's public host says that it is served over HTTPS, behind a proxy.
DOMAIN = env.str("HACAL_DOMAIN", default="")
PROXIES = env.int("HACAL_PROXIES", default=1 if DOMAIN else 0)
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *env.list("HACAL_ALLOWED_HOSTS", default=[])]
if DOMAIN:
    ALLOWED_HOSTS.append(split_domain_port(DOMAIN)[0])
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_REDIRECT_EXEMPT = ["^healthz$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True
# A page's address may be a private link, so not even our own static files are told it.
SECURE_REFERRER_POLICY = "strict-origin"

INSTALLED_APPS = [
    "studies",
    "workers",
    "hacal_site",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "axes",
    # Not "rest_framework" itself: its template tags would load all of DRF with the first survey page.
    "rest_framework.authtoken",
    "drf_spectacular",
    "drf_spectacular_sidecar",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "hacal_site.http.middleware.client_address",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "hacal_site.http.middleware.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "axes.middleware.AxesMiddleware",
]
ROOT_URLCONF = "hacal_site.urls.root"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        # Inside the package in a wheel, beside it in a checkout.
        "DIRS": [PACKAGE_DIR / "templates", PACKAGE_DIR.parent / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    },
]

EMBEDDED_DATABASE = not env.str("DATABASE_URL", default="")
if EMBEDDED_DATABASE:
    database = {
        "ENGINE": "hacal_site.runtime.sqlite",
        "NAME": private_database(DATA_DIR / "hacal.sqlite3"),
        "OPTIONS": {
            # Secure deletion, so that erased answers do not linger in the file's free pages.
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON",
            "transaction_mode": "IMMEDIATE",
            "timeout": 30,
        },
    }
else:
    database = env.db("DATABASE_URL", engine="hacal_site.runtime.postgresql") | {"CONN_HEALTH_CHECKS": True}
    # A database machine that has vanished must not hold a request for the quarter of an hour that TCP allows.
    # The keepalives notice one that vanishes in the middle of a query.
    options = {"connect_timeout": 5, "tcp_user_timeout": 30_000, "keepalives_idle": 10, "keepalives_interval": 5}
    database["OPTIONS"] = options | database.get("OPTIONS", {})
    # A pooler such as PgBouncer may give each transaction another connection, so nothing may outlive a transaction.
    # For the same reason, statements are prepared only if DATABASE_URL ends in ?prepare_threshold=0.
    database["DISABLE_SERVER_SIDE_CURSORS"] = True
DATABASES = {"default": database | {"CONN_MAX_AGE": None}}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

# A job whose worker has been silent for this long runs again.
JOB_LEASE_SECONDS = env.float("HACAL_JOB_LEASE_SECONDS", default=30)

CELERY_BROKER_URL = env.str("CELERY_BROKER_URL", default="") or "filesystem://localhost"
if CELERY_BROKER_URL.startswith("filesystem:"):
    (DATA_DIR / "queue").mkdir(mode=0o700, exist_ok=True)
    CELERY_BROKER_TRANSPORT = "hacal_site.runtime.folder_broker:Transport"
    CELERY_BROKER_TRANSPORT_OPTIONS = {
        "data_folder_in": str(DATA_DIR / "queue"),
        "data_folder_out": str(DATA_DIR / "queue"),
        "control_folder": str(DATA_DIR / "queue-control"),
        "polling_interval": 0.1,
    }
else:
    # Sending gives up at once, since the sweep sends a job again. A worker waits for the broker for ever.
    CELERY_BROKER_TRANSPORT_OPTIONS = {"socket_connect_timeout": 2, "socket_timeout": 5, "max_retries": 0}
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_IMPORTS = ["workers.tasks"]
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_BEAT_SCHEDULER = "celery.beat:Scheduler"
CELERY_BEAT_SCHEDULE = {
    "sweep": {
        "task": "workers.tasks.sweep",
        "schedule": JOB_LEASE_SECONDS / 6,
        "options": {"expires": JOB_LEASE_SECONDS},
    }
}

AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = "admin:login"
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
AXES_HANDLER = "hacal_site.http.logins.LoginThrottle"
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_COOLOFF_MESSAGE = "Too many failed logins. Try again in 15 minutes."
AXES_RESET_ON_SUCCESS = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_SENSITIVE_PARAMETERS = ["username", "ip_address", "next"]
AXES_DISABLE_ACCESS_LOG = True
AXES_ENABLE_ADMIN = False

# Throttles count in each process's memory, so that they work on while Redis is down.
CACHES = {"default": {"BACKEND": "django.core.cache.backends.locmem.LocMemCache", "OPTIONS": {"MAX_ENTRIES": 10_000}}}

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["rest_framework.authentication.TokenAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_PARSER_CLASSES": ["studies.api.bodies.JSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PAGINATION_CLASS": "studies.api.lists.Pages",
    "DEFAULT_FILTER_BACKENDS": ["studies.api.lists.Filters"],
    "DEFAULT_THROTTLE_CLASSES": ["rest_framework.throttling.UserRateThrottle"],
    "DEFAULT_THROTTLE_RATES": {"user": f"{env.int('HACAL_API_REQUESTS_PER_MINUTE', default=1200)}/minute"},
    "NUM_PROXIES": 0,  # REMOTE_ADDR is already the client's.
    "DEFAULT_SCHEMA_CLASS": "studies.api.schema.Schema",
    "DEFAULT_METADATA_CLASS": None,
    "EXCEPTION_HANDLER": "studies.api.errors.error_response",
    "COERCE_DECIMAL_TO_STRING": False,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "HACAL API",
    "VERSION": "1",
    "DESCRIPTION": "Make a token in the admin, and send it as `Authorization: Token KEY`. Answers and advice run from "
    "-1 (sure of the option with label 0) to 1 (sure of the option with label 1).",
    "OAS_VERSION": "3.1.0",
    "SERVE_INCLUDE_SCHEMA": False,
    "COMPONENT_SPLIT_REQUEST": True,
    "POSTPROCESSING_HOOKS": [],
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    "SWAGGER_UI_SETTINGS": {"deepLinking": True, "defaultModelsExpandDepth": 0},
}

# Prolific's hourly rates, in cents or pence. The admin warns of a study that pays less.
PROLIFIC_HOURLY_CENTS = env.json(
    "HACAL_PROLIFIC_HOURLY_CENTS",
    default={"USD": {"minimum": 800, "recommended": 1200}, "GBP": {"minimum": 600, "recommended": 900}},
)
# With a token, HACAL works through Prolific's API as well as its files.
PROLIFIC_TOKEN = env.str("HACAL_PROLIFIC_TOKEN", default="").strip()
PROLIFIC_URL = (env.str("HACAL_PROLIFIC_URL", default="") or "https://api.prolific.com").rstrip("/")
PROLIFIC_URL = PROLIFIC_URL.removesuffix("/api/v1") + "/api/v1"
PROLIFIC_TIMEOUT_SECONDS = env.float("HACAL_PROLIFIC_TIMEOUT_SECONDS", default=30)
PROLIFIC_SYNC_SECONDS = env.float("HACAL_PROLIFIC_SYNC_SECONDS", default=60)
# The most that the API may pay in bonuses, before fees.
PROLIFIC_PERSON_CAP_CENTS = env.int("HACAL_PROLIFIC_PERSON_CAP_CENTS", default=1000)
PROLIFIC_STUDY_CAP_CENTS = env.int("HACAL_PROLIFIC_STUDY_CAP_CENTS", default=100_000)

LANGUAGE_CODE = "en-gb"
TIME_ZONE = env.str("HACAL_TIME_ZONE", default="UTC")

STATIC_URL = "/static/"
# Served straight from the installed packages, so there is no collectstatic step to forget.
WHITENOISE_USE_FINDERS = True
WHITENOISE_AUTOREFRESH = DEBUG
MEDIA_ROOT = DATA_DIR / "media"
FILE_UPLOAD_PERMISSIONS, FILE_UPLOAD_DIRECTORY_PERMISSIONS = 0o600, 0o700
# Several machines share their stimuli through a bucket. Its address and keys are boto3's own AWS_ variables.
S3_BUCKET = env.str("HACAL_S3_BUCKET", default="")
STORAGES: dict[str, dict[str, object]] = {
    "default": {"BACKEND": "django.core.files.storage.FileSystemStorage"},
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
if S3_BUCKET:
    from botocore.config import Config

    # By default, boto3 waits five minutes for a silent bucket.
    time_limits = Config(connect_timeout=3, read_timeout=5, retries={"mode": "standard", "total_max_attempts": 2})
    STORAGES["default"] = {
        "BACKEND": "storages.backends.s3.S3Storage",
        "OPTIONS": {"bucket_name": S3_BUCKET, "client_config": time_limits},
    }

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"private": {"class": "logging.Formatter" if DEBUG else "hacal_site.runtime.logs.PrivateFormatter"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "private"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    # These loggers' own handlers would print private text, and their warnings would add a line for every 404.
    "loggers": {name: {"handlers": [], "level": "ERROR", "propagate": True} for name in ("django", "_granian")},
}
