# Copy env.example to .env beside this file, fill it in, then: docker compose up --build --detach
name: facebench

x-facebench: &facebench
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  init: true
  restart: unless-stopped
  env_file: .env
  environment:
    FACEBENCH_DATABASE_URL: postgres://facebench:${POSTGRES_PASSWORD:?}@postgres:5432/facebench
    FACEBENCH_BROKER_URL: redis://redis:6379/0
    FACEBENCH_SECRET_KEY: ${FACEBENCH_SECRET_KEY:?}
  volumes:
    - home:/var/lib/facebench
  depends_on:
    postgres:
      condition: service_healthy

services:
  web:
    <<: *facebench
    command: [serve, --host, 0.0.0.0, --no-worker]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://localhost:8000/healthz')"]
      start_period: 30s

  worker:
    <<: *facebench
    command: [worker, --only, small, --only, large]

  beat:
    <<: *facebench
    command: [worker, --only, beat]

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: facebench
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the first start briefly serves the socket alone.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, facebench]
      interval: 2s
      retries: 30

  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --appendonly, "yes"]
    volumes:
      - redis:/data

  proxy:
    image: caddy:2
    restart: unless-stopped
    # Drops slashes from the end of the address, which Caddy would take for the only path to serve.
    entrypoint:
      - sh
      - -c
      - exec env FACEBENCH_PUBLIC_URL=$$(echo "$$FACEBENCH_PUBLIC_URL" | sed 's|/*$$||') "$$@"
      - sh
    command: [caddy, run, --config, /etc/caddy/Caddyfile, --adapter, caddyfile]
    environment:
      FACEBENCH_PUBLIC_URL: ${FACEBENCH_PUBLIC_URL:?}
      FACEBENCH_UPSTREAM: web:8000
    ports:
      - "80:80"
      - "443:443"
    volumes:
      - ./Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data

volumes:
  certificates:
  home:
  postgres:
  redis:
