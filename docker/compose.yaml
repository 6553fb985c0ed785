# Copy example.env to .env, fill it in, and run `docker compose up --detach --build` in this folder.
name: hacal

x-service: &service
  restart: unless-stopped
  logging:
    driver: local

x-hacal: &hacal
  <<: *service
  image: hacal
  pull_policy: never
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  env_file:
    - path: .env
      required: false
  environment:
    HACAL_DOMAIN: ${HACAL_DOMAIN:?the site's public host name}
    HACAL_SECRET_KEY: ${HACAL_SECRET_KEY:?make one with openssl rand -hex 32}
    # There is no pooler between HACAL and this database, so it can prepare statements.
    DATABASE_URL: ${DATABASE_URL:-postgres://hacal@postgres/hacal?prepare_threshold=0}
    PGPASSWORD: ${POSTGRES_PASSWORD:?make one with openssl rand -hex 32}
    CELERY_BROKER_URL: ${CELERY_BROKER_URL:-redis://redis/0}
  volumes:
    - data:/data
  depends_on:
    migrate:
      condition: service_completed_successfully

# This check passes only while the scheduler sends its sweep and a worker runs it, or while a worker holds a job.
x-jobs-healthcheck: &jobs-healthcheck
  test:
    - CMD
    - hacal
    - shell
    - --no-imports
    - --command=from workers.services.heartbeat import worker_alive; assert worker_alive()
  interval: 2m
  timeout: 30s
  start_period: 1m

services:
  migrate:
    <<: *hacal
    # The only service that builds the image, since builds of one tag at once can fail. The others wait for this one.
    build:
      context: ..
      dockerfile: docker/Dockerfile
    command: [hacal, migrate]
    restart: "no"
    depends_on:
      postgres:
        condition: service_healthy

  web:
    <<: *hacal
    command: [hacal, web, --host=0.0.0.0, --port=8000, "--workers=${HACAL_WEB_PROCESSES:-2}"]
    healthcheck:
      test: [CMD, python, -c, "from urllib.request import urlopen; urlopen('http://127.0.0.1:8000/healthz')"]
      interval: 15s
      timeout: 10s
      start_period: 30s

  worker:
    <<: *hacal
    command: [hacal, worker]
    # Stop at once. An interrupted job runs again.
    stop_signal: SIGQUIT
    healthcheck: *jobs-healthcheck

  scheduler:
    <<: *hacal
    command: [hacal, scheduler]
    healthcheck: *jobs-healthcheck

  # It does nothing unless HACAL_PROLIFIC_TOKEN is set.
  prolific:
    <<: *hacal
    command: [hacal, prolific]

  postgres:
    <<: *service
    image: postgres:17
    # By default, its log would quote the statement and the row of every error, with any ids in them.
    command: [postgres, -c, log_error_verbosity=terse, -c, log_min_error_statement=panic]
    environment:
      POSTGRES_USER: hacal
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?make one with openssl rand -hex 32}
    shm_size: 256m
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=hacal]
      interval: 5s
      start_period: 1m

  redis:
    <<: *service
    image: redis:7-alpine
    # Redis need save nothing: a job is a row in PostgreSQL, and a lost message is sent again.
    command: [redis-server, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 15s

  proxy:
    <<: *service
    image: caddy:2-alpine
    environment:
      HACAL_DOMAIN: ${HACAL_DOMAIN:?the site's public host name}
      HACAL_WEB_ADDRESSES: ${HACAL_WEB_ADDRESSES:-web:8000}
    ports: ["80:80", "443:443", "443:443/udp"]
    volumes:
      - ./Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data
    depends_on:
      web:
        condition: service_healthy
    healthcheck:
      test: [CMD, nc, -z, 127.0.0.1, "443"]
      interval: 15s

volumes:
  data:
  postgres:
  certificates:
