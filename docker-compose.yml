# Production. Copy .env.example to .env, fill it in, then: docker compose up --detach --build
# Needs Docker Compose 2.24 or later.
name: maskboard

# Docker's default driver never rotates. This one keeps five files of 20 MB for each container.
x-logging: &logging
  driver: local

x-maskboard: &maskboard
  build: .
  init: true
  restart: unless-stopped
  logging: *logging
  stop_grace_period: 30s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  volumes:
    - data:/data
  # Any other setting in .env is passed on, and one that is absent there stays unset.
  env_file:
    - path: .env
      required: false
  environment:
    MASKBOARD_DATA_DIR: /data
    MASKBOARD_DATABASE_URL: postgresql://maskboard:${POSTGRES_PASSWORD:?set it in .env, as .env.example shows}@postgres:5432/maskboard
    MASKBOARD_BROKER_URL: redis://redis:6379/0
    MASKBOARD_PUBLIC_URL: ${MASKBOARD_PUBLIC_URL:-${WEB_DOMAIN:+https://${WEB_DOMAIN}}}
    # Caddy is in this network, and a proxy on the host arrives from its gateway.
    MASKBOARD_TRUSTED_PROXIES: ${MASKBOARD_TRUSTED_PROXIES:-${SUBNET:-10.87.61.0/24}}

services:
  web:
    <<: *maskboard
    # This migrates the database before it listens.
    command: [maskboard, serve, --host, 0.0.0.0, --port, "8000", --no-worker]
    ports:
      - ${WEB_ADDRESS:-127.0.0.1}:${WEB_PORT:-8000}:8000
    depends_on:
      postgres: {condition: service_healthy}
      redis: {condition: service_healthy}
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import urllib.request as http; http.build_opener(http.ProxyHandler({})).open('http://127.0.0.1:8000/healthz')
      interval: 10s
      timeout: 5s
      start_period: 60s

  worker:
    <<: *maskboard
    command: [maskboard, worker]
    # The number is in .env, because each `up` forgets an earlier --scale.
    deploy:
      replicas: ${WORKERS:-1}
    depends_on:
      web: {condition: service_healthy}
    healthcheck:
      test: [CMD, maskboard, worker, --check]
      interval: 30s
      timeout: 20s
      start_period: 60s

  postgres:
    image: postgres:15-bookworm
    restart: unless-stopped
    logging: *logging
    command: [postgres, -c, max_connections=300]
    shm_size: 256mb
    environment:
      POSTGRES_USER: maskboard
      POSTGRES_DB: maskboard
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env, as .env.example shows}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, because the server that runs during the first set-up answers on its socket alone.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, maskboard]
      interval: 5s
      timeout: 5s
      start_period: 60s

  redis:
    image: redis:7-bookworm
    restart: unless-stopped
    logging: *logging
    # Messages only wake the workers. The queue itself is in Postgres, so Redis need keep nothing.
    command: [redis-server, --save, "", --appendonly, "no"]
    tmpfs: [/data]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s
      timeout: 5s
      start_period: 10s

  caddy:
    image: caddy:2
    profiles: [https]
    restart: unless-stopped
    logging: *logging
    # IPv4 only, because Docker would relay every IPv6 user from one address.
    ports: ["0.0.0.0:80:80", "0.0.0.0:443:443", "0.0.0.0:443:443/udp"]
    environment:
      WEB_DOMAIN: ${WEB_DOMAIN:-}
    volumes:
      - ./Caddyfile:/etc/caddy/Caddyfile:ro
      - caddy:/data
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:2019/config/"]
      interval: 10s
      timeout: 5s
      start_period: 10s

networks:
  default:
    ipam:
      config:
        - subnet: ${SUBNET:-10.87.61.0/24}

volumes:
  data:
  postgres:
  caddy:
