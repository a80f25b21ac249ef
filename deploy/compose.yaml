# PostgreSQL, a server and two workers. See docs/deployment.md.
name: retinue

x-node: &node
  image: retinue
  restart: unless-stopped
  volumes:
    - project:/project
  env_file: .env
  environment:
    RETINUE_DATABASE: postgres://retinue@postgres/retinue
    PGPASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in deploy/.env}

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: retinue
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in deploy/.env}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, retinue]
      interval: 5s
      retries: 20

  server:
    <<: *node
    build:
      context: ..
      args:
        HARNESSES: ${HARNESSES:-}
    ports:
      - 127.0.0.1:4440:4440
    depends_on:
      postgres:
        condition: service_healthy
    healthcheck:
      test: [CMD, node, -e, "fetch('http://127.0.0.1:4440/ok').then(({ ok }) => process.exit(ok ? 0 : 1))"]
      interval: 10s
      retries: 6

  worker:
    <<: *node
    pull_policy: never
    command: [worker]
    # A worker finishes its running turns before it stops.
    stop_grace_period: 30m
    deploy:
      replicas: 2
    depends_on:
      server:
        condition: service_healthy

volumes:
  database:
  project:
