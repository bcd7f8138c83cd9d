# echo "POSTGRES_PASSWORD=$(openssl rand -hex 24)" >> .env
# docker compose up --build
# The first start prints the admin's password. See docs/deployment.md.
# Stored files are in the `data` volume, unless .env sets TURING_S3_BUCKET.
# The code sandbox needs more than Docker allows by default. The same page says what.
name: turing

x-turing: &turing
  build: .
  init: true
  restart: unless-stopped
  stop_grace_period: ${TURING_STOP_GRACE:-140s}  # 20 more than TURING_STOP_SECONDS
  volumes:
    - data:/data
  extra_hosts:
    - host.docker.internal:host-gateway  # the host, for its Ollama; Linux has no such name
  environment:
    DATABASE_URL: postgres://turing@postgres/turing
    PGPASSWORD: &password ${POSTGRES_PASSWORD:?put a password of your own in .env}
    REDIS_URL: redis://redis:6379/0
    no_proxy: &direct localhost,127.0.0.1,host.docker.internal,${no_proxy:-${NO_PROXY:-}}
    NO_PROXY: *direct
    # Passed on from .env or your shell, if they are set there.
    FORWARDED_ALLOW_IPS:
    TURING_ADMIN_PASSWORD:
    TURING_ALLOWED_HOSTS:
    TURING_ALLOWED_PRIVATE_HOSTS:
    TURING_DATABASE_WAIT_SECONDS:
    TURING_ENCRYPTION_KEYS:
    TURING_JOB_CONCURRENCY:
    TURING_JOB_LEASE_SECONDS:
    TURING_LOG_FORMAT:
    TURING_LOG_LEVEL:
    TURING_OIDC_CLIENT_ID:
    TURING_OIDC_CLIENT_SECRET:
    TURING_OIDC_ISSUER:
    TURING_OIDC_LABEL:
    TURING_OIDC_LINK_BY_EMAIL:
    TURING_OIDC_ROLES:
    TURING_OIDC_ROLES_CLAIM:
    TURING_OIDC_SCOPES:
    TURING_OIDC_SESSION_HOURS:
    TURING_OIDC_TEAMS:
    TURING_OIDC_TEAMS_CLAIM:
    TURING_PASSWORD_LOGIN:
    TURING_PUBLIC_URL:
    TURING_RESPONSE_DAYS:
    TURING_RETENTION_DAYS:
    TURING_USAGE_RETENTION_DAYS:
    TURING_S3_ACCESS_KEY_ID:
    TURING_S3_BUCKET:
    TURING_S3_REGION:
    TURING_S3_SECRET_ACCESS_KEY:
    TURING_S3_URL:
    TURING_SANDBOX_CONCURRENCY:
    TURING_SANDBOX_DISK_MB:
    TURING_SANDBOX_MEMORY_MB:
    TURING_SANDBOX_PYTHON:
    TURING_SANDBOX_SECONDS:
    TURING_SECRET_KEY:
    TURING_STOP_NOTICE_SECONDS:
    TURING_STOP_SECONDS:
    TURING_TIME_ZONE:
    ANTHROPIC_API_KEY:
    DEEPSEEK_API_KEY:
    GEMINI_API_KEY:
    GOOGLE_API_KEY:
    KIMI_API_KEY:
    MISTRAL_API_KEY:
    MOONSHOT_API_KEY:
    OPENAI_API_KEY:
    OPENROUTER_API_KEY:
    PERPLEXITY_API_KEY:
    AWS_ACCESS_KEY_ID:
    AWS_ALLOWED_ANTHROPIC_BETA:
    AWS_BEARER_TOKEN_BEDROCK:
    AWS_CONFIG_FILE:
    AWS_CONTAINER_AUTHORIZATION_TOKEN:
    AWS_CONTAINER_CREDENTIALS_FULL_URI:
    AWS_CONTAINER_CREDENTIALS_RELATIVE_URI:
    AWS_DEFAULT_REGION:
    AWS_EC2_METADATA_DISABLED:
    AWS_PROFILE:
    AWS_REGION:
    AWS_ROLE_ARN:
    AWS_ROLE_SESSION_NAME:
    AWS_SECRET_ACCESS_KEY:
    AWS_SESSION_TOKEN:
    AWS_SHARED_CREDENTIALS_FILE:
    AWS_WEB_IDENTITY_TOKEN_FILE:
    GOOGLE_APPLICATION_CREDENTIALS:
    GOOGLE_CLOUD_PROJECT:
    GOOGLE_CLOUD_QUOTA_PROJECT:
    OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT:
    OTEL_BSP_MAX_EXPORT_BATCH_SIZE:
    OTEL_BSP_MAX_QUEUE_SIZE:
    OTEL_BSP_SCHEDULE_DELAY:
    OTEL_EXPORTER_OTLP_CERTIFICATE:
    OTEL_EXPORTER_OTLP_CLIENT_CERTIFICATE:
    OTEL_EXPORTER_OTLP_CLIENT_KEY:
    OTEL_EXPORTER_OTLP_COMPRESSION:
    OTEL_EXPORTER_OTLP_ENDPOINT:
    OTEL_EXPORTER_OTLP_HEADERS:
    OTEL_EXPORTER_OTLP_PROTOCOL:
    OTEL_EXPORTER_OTLP_TIMEOUT:
    OTEL_EXPORTER_OTLP_TRACES_CERTIFICATE:
    OTEL_EXPORTER_OTLP_TRACES_CLIENT_CERTIFICATE:
    OTEL_EXPORTER_OTLP_TRACES_CLIENT_KEY:
    OTEL_EXPORTER_OTLP_TRACES_COMPRESSION:
    OTEL_EXPORTER_OTLP_TRACES_ENDPOINT:
    OTEL_EXPORTER_OTLP_TRACES_HEADERS:
    OTEL_EXPORTER_OTLP_TRACES_PROTOCOL:
    OTEL_EXPORTER_OTLP_TRACES_TIMEOUT:
    OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT:
    OTEL_RESOURCE_ATTRIBUTES:
    OTEL_SDK_DISABLED:
    OTEL_SERVICE_NAME:
    OTEL_TRACES_EXPORTER:
    OTEL_TRACES_SAMPLER:
    OTEL_TRACES_SAMPLER_ARG:
    HTTP_PROXY:
    HTTPS_PROXY:
    http_proxy:
    https_proxy:

services:
  web:
    <<: *turing
    command: turing up --host 0.0.0.0 --workers ${TURING_WORKERS:-2}
    ports:
      - ${TURING_PUBLISH:-127.0.0.1:8000}:8000
    depends_on:
      postgres: { condition: service_healthy }
      redis: { condition: service_healthy }
    healthcheck:
      # It answers once the database is migrated, which is what the worker waits for.
      test:
        - CMD
        - python
        - -c
        - import urllib.request as http; http.urlopen("http://127.0.0.1:8000/healthz")
      interval: 10s
      timeout: 5s
      start_period: 60s

  worker:
    <<: *turing
    command: turing worker
    depends_on:
      web: { condition: service_healthy }
    healthcheck:
      test: celery --broker $$REDIS_URL inspect ping --timeout 5 --destination celery@$$(hostname)
      interval: 60s
      timeout: 20s
      start_period: 30s

  beat:
    <<: *turing
    command: turing beat
    depends_on:
      web: { condition: service_healthy }

  postgres:
    image: pgvector/pgvector:pg17-trixie  # postgres:17 with the extension
    restart: unless-stopped
    environment:
      POSTGRES_USER: turing
      POSTGRES_PASSWORD: *password
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: pg_isready --host 127.0.0.1 --username turing
      interval: 3s
      retries: 20

  redis:
    image: redis:7
    restart: unless-stopped
    # Jobs live in PostgreSQL, so Redis has nothing to keep.
    command: ["redis-server", "--save", ""]
    healthcheck:
      test: redis-cli ping
      interval: 3s
      retries: 20

volumes:
  data:
  postgres:
