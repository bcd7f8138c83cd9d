"""Settings. Everything that a deployment changes comes from the environment."""

import secrets
from pathlib import Path
from urllib.parse import urlsplit

import django_stubs_ext
import platformdirs
from django.core.exceptions import ImproperlyConfigured
from django.http.request import split_domain_port

from turing.core.keyfiles import read_or_create
from turing.environment import choice, database, env, positive, switch, time_zone, words
from turing.settings_admin import UNFOLD as UNFOLD
from turing.settings_api import REST_FRAMEWORK as REST_FRAMEWORK
from turing.settings_api import SPECTACULAR_SETTINGS as SPECTACULAR_SETTINGS
from turing.settings_storage import storages
from turing.signon import config as sign_on

django_stubs_ext.monkeypatch()

PACKAGE_DIR = Path(__file__).resolve().parent
# A wheel carries templates/ and static/ inside the package; a checkout has them beside it.
ASSETS_DIR = PACKAGE_DIR if (PACKAGE_DIR / "templates").is_dir() else PACKAGE_DIR.parent
DATA_DIR = Path(env.str("TURING_DATA_DIR", "") or platformdirs.user_data_dir("turing"))
DATA_DIR = DATA_DIR.expanduser().resolve()
DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)

DEBUG = env.bool("TURING_DEBUG", False)
SECRET_KEY = env.str("TURING_SECRET_KEY", "") or read_or_create(
    DATA_DIR / "secret.key", lambda: secrets.token_urlsafe(50)
)
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *words("TURING_ALLOWED_HOSTS")]
ENCRYPTION_KEYS = words("TURING_ENCRYPTION_KEYS")
ALLOWED_PRIVATE_HOSTS = words("TURING_ALLOWED_PRIVATE_HOSTS")
COMPUTER_DRIVER = env.str("TURING_COMPUTER_DRIVER", "").strip()
CHROMIUM = env.str("TURING_CHROMIUM", "")

# For the links in alerts, if there is no public URL. `turing up` sets it to where it listens.
LOCAL_URL = env.str("TURING_LOCAL_URL", "") or "http://127.0.0.1:8000"
# The address that people use, when a proxy stands in front.
PUBLIC_URL = env.str("TURING_PUBLIC_URL", "").strip().rstrip("/").lower()
if PUBLIC_URL:
    public = urlsplit(PUBLIC_URL)
    if public.scheme not in ("http", "https") or not public.hostname or public.path:
        raise ImproperlyConfigured(
            "TURING_PUBLIC_URL must look like https://turing.example.com, with no path."
        )
    ALLOWED_HOSTS.append(split_domain_port(public.netloc)[0])
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
    if public.scheme == "https":
        SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
        SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
        SECURE_HSTS_SECONDS = 365 * 86_400
        SECURE_SSL_REDIRECT, SECURE_SSL_HOST = True, public.netloc
        # Programs beside the server, such as Prometheus, may call it without the proxy.
        SECURE_REDIRECT_EXEMPT = ["^api/"]
        # HSTS for subdomains, and preloading, are for the domain's owner to decide.
        SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]

REDIS_URL = env.str("REDIS_URL", "")
# By name, so that Celery is imported only when a job is sent to it.
JOB_DISPATCHER = "turing.celery.dispatch" if REDIS_URL else ""
JOB_CONCURRENCY = positive("TURING_JOB_CONCURRENCY", 4)
JOB_LEASE_SECONDS = positive("TURING_JOB_LEASE_SECONDS", 30.0)
JOB_SWEEP_SECONDS = min(2.0, JOB_LEASE_SECONDS / 2)


def _days(name: str, default: int = 0) -> int:
    given = env.str(name, "").strip() or str(default)
    if not (given.isdecimal() and int(given) <= 36_500):
        raise ImproperlyConfigured(f"{name} must be a number of days, from 0 to 36500.")
    return int(given)


RETENTION_DAYS = _days("TURING_RETENTION_DAYS")
USAGE_RETENTION_DAYS = _days("TURING_USAGE_RETENTION_DAYS")
RESPONSE_DAYS = _days("TURING_RESPONSE_DAYS", min(RETENTION_DAYS or 30, 30))

SANDBOX_PYTHON = env.str("TURING_SANDBOX_PYTHON", "")
SANDBOX_SECONDS = positive("TURING_SANDBOX_SECONDS", 60.0)
SANDBOX_MEMORY_MB = positive("TURING_SANDBOX_MEMORY_MB", 1024)
SANDBOX_DISK_MB = positive("TURING_SANDBOX_DISK_MB", 256)
SANDBOX_CONCURRENCY = positive("TURING_SANDBOX_CONCURRENCY", 4)

STOP_SECONDS = positive("TURING_STOP_SECONDS", 120.0)
STOP_NOTICE_SECONDS = positive("TURING_STOP_NOTICE_SECONDS", 5.0 if PUBLIC_URL else 1.0)

DATABASE_WAIT_SECONDS = positive("TURING_DATABASE_WAIT_SECONDS", 10.0)
if env.str("DATABASE_URL", ""):
    DATABASES = {"default": database("DATABASE_URL")}
else:
    DATABASES = {
        "default": {"ENGINE": "django.db.backends.sqlite3", "NAME": DATA_DIR / "turing.sqlite3"}
    }
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    DATABASES["default"]["OPTIONS"] = {
        # Deleted text is overwritten, or an erased end user's words would stay in freed pages.
        "init_command": "PRAGMA journal_mode=WAL;PRAGMA synchronous=NORMAL;PRAGMA secure_delete=1",
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
    }
else:
    DATABASES["default"]["OPTIONS"] = {
        "connect_timeout": max(2, round(DATABASE_WAIT_SECONDS / 2)),
        # For a host that vanishes while another takes its name.
        "keepalives_idle": 10,
        "keepalives_interval": 5,
        "keepalives_count": 3,
        **DATABASES["default"].get("OPTIONS", {}),
    }
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

INSTALLED_APPS = [
    "turing",
    "unfold.apps.BasicAppConfig",
    "unfold.contrib.filters",
    "unfold.contrib.forms",
    "turing.apps.AdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django_filters",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "rest_framework",
    "turing.core",
    "turing.alerts",
    "llm_instances",
    "llm_instances.usage",
    "llm_instances.billing",
    "llm_instances.budgets",
    "llm_instances.probes",
    "agents",
    "agents.bulk.batches",
    "agents.bulk.datasets",
    "agents.bulk.distillation",
    "agents.bulk.evals",
    "agents.bulk.replays",
    "agents.knowledge",
    "agents.review",
    "agents.tools.mcp_servers",
    "agents.tools.sandbox",
    "agents.tools.services",
    "turing.gateway",
    "turing.signon",
]

MIDDLEWARE = [
    "turing.health.HealthMiddleware",
    "django.middleware.security.SecurityMiddleware",
    "servestatic.middleware.ServeStaticMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "turing.core.audit.actors.middleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]
ROOT_URLCONF = "turing.urls"
LOGIN_URL = "admin:login"
LOGIN_REDIRECT_URL = "admin:index"
SIGN_ON = sign_on.from_environment()
PASSWORD_LOGIN = switch("TURING_PASSWORD_LOGIN", True)
if not (PASSWORD_LOGIN or SIGN_ON):
    raise ImproperlyConfigured("TURING_PASSWORD_LOGIN can be off only with TURING_OIDC_ISSUER set.")
PASSWORDLESS_BACKEND = "turing.signon.backends.PasswordlessBackend"
AUTHENTICATION_BACKENDS = ["django.contrib.auth.backends.ModelBackend"] if PASSWORD_LOGIN else []
if SIGN_ON:
    AUTHENTICATION_BACKENDS.append(PASSWORDLESS_BACKEND)
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("MinimumLength", "CommonPassword", "NumericPassword")
]

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": ["turing.templatetags.wording"],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]

STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS_DIR / "static"]
# Served from where they are installed, so there is no collectstatic step to forget.
SERVESTATIC_USE_FINDERS = True
MEDIA_ROOT = DATA_DIR / "files"
S3_BUCKET = env.str("TURING_S3_BUCKET", "").strip().removeprefix("s3://").strip("/")
STORAGES = storages(DATA_DIR, S3_BUCKET)
DATA_UPLOAD_MAX_MEMORY_SIZE = 48 * 2**20

TIME_ZONE = time_zone("TURING_TIME_ZONE")
USE_I18N = False
FORMAT_MODULE_PATH = "turing.formats"

LOG_FORMAT = choice("TURING_LOG_FORMAT", "plain", ["plain", "json"])
LOG_LEVEL = choice("TURING_LOG_LEVEL", "WARNING", ["DEBUG", "INFO", "WARNING", "ERROR", "CRITICAL"])
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"line": {"()": f"turing.logs.{LOG_FORMAT.title()}Formatter", "debug": DEBUG}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "line"}},
    # Below this level they quote URLs, headers and bodies.
    "loggers": {
        name: {"level": "ERROR"}
        for name in (
            "authlib",
            "boto3",
            "botocore",
            "httpcore",
            "httpx",
            "mcp",
            "s3transfer",
            "trafilatura",
            "urllib3",
        )
    },
    "root": {"handlers": ["stderr"], "level": LOG_LEVEL},
}
