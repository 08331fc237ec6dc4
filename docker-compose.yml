# export RESONANCE_API_KEY=$(openssl rand -hex 24)    the store refuses to start without a key
# docker compose up --scale worker=4
#
# With two shards:
# RESONANCE_SHARDS=2 docker compose --profile two-shards up
name: resonance

x-environment: &environment
  RESONANCE_REDIS_URL: redis://redis:6379/0
  RESONANCE_SHARDS: ${RESONANCE_SHARDS:-1}
  RESONANCE_GENERATION_INTERVAL: ${RESONANCE_GENERATION_INTERVAL:-3600}
  RESONANCE_LOG_FORMAT: ${RESONANCE_LOG_FORMAT:-json}
  # A name with no value is passed on if you have exported it.
  RESONANCE_LOG_LEVEL:
  RESONANCE_EMBEDDER:
  RESONANCE_EMBEDDER_URL:
  RESONANCE_EMBEDDER_API_KEY:
  RESONANCE_MODEL_THREADS:
  RESONANCE_MASK_CREDENTIALS:
  RESONANCE_MASK_PERSONAL_DATA:
  RESONANCE_MASK_PATTERNS:
  RESONANCE_MASK_FUNCTION:
  RESONANCE_SPACY_MODEL:
  RESONANCE_PROTECTED_TERMS:
  RESONANCE_ALIASES:
  RESONANCE_STOP_CONCEPTS:
  RESONANCE_MAX_PAIRS:
  RESONANCE_EXPLORATION_RATE:
  RESONANCE_MIN_STRENGTH:
  RESONANCE_MAX_STRENGTH:
  RESONANCE_DECAY_RATE:
  RESONANCE_PRUNE_BELOW:
  RESONANCE_GROWTH:
  RESONANCE_GENERATIONS:
  RESONANCE_RETENTION_DAYS:
  RESONANCE_STRICT_RETENTION:
  RESONANCE_TRACING:
  OTEL_EXPORTER_OTLP_ENDPOINT:

x-role: &role
  build: .
  init: true
  restart: unless-stopped
  environment: *environment
  depends_on:
    redis:
      condition: service_healthy
  healthcheck:
    test: python -m resonance_worker.service health || exit 1
    interval: 15s
    timeout: 10s
    start_period: 60s

x-store-environment: &store-environment
  <<: *environment
  RESONANCE_HOST: 0.0.0.0
  RESONANCE_PORT: "7380"
  RESONANCE_API_KEY: ${RESONANCE_API_KEY:-}
  RESONANCE_API_KEYS: ${RESONANCE_API_KEYS:-}
  RESONANCE_REQUIRE_USER:
  RESONANCE_GRAPH_ENGINE:
  RESONANCE_MAX_OPEN_AGENTS:
  RESONANCE_IDLE_SECONDS:
  RESONANCE_LLM_URL:
  RESONANCE_LLM_MODEL:
  RESONANCE_LLM_API_KEY:
  RESONANCE_COPY_TO:
  AWS_ACCESS_KEY_ID:
  AWS_SECRET_ACCESS_KEY:
  AWS_REGION:
  AWS_ENDPOINT_URL:

x-store: &store
  <<: *role
  command: [resonance, store]
  volumes:
    - data:/data
  healthcheck:
    test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:7380/healthz')"]
    interval: 15s
    timeout: 10s
    start_period: 60s

services:
  redis:
    image: redis:8
    restart: unless-stopped
    command:
      [
        redis-server,
        --appendonly, "yes",
        --appendfsync, always,
        --save, "",
        --maxmemory, "${REDIS_MAXMEMORY:-1gb}",
        --maxmemory-policy, noeviction,
      ]
    ports:
      - 127.0.0.1:7379:6379
    volumes:
      - redis:/data
    healthcheck:
      test: redis-cli ping | grep -q PONG
      interval: 5s
      timeout: 3s
      start_period: 60s

  worker:
    <<: *role
    command: [resonance, worker]
    deploy:
      replicas: ${RESONANCE_WORKERS:-2}

  scheduler:
    <<: *role
    command: [resonance, scheduler]

  store:
    <<: *store
    environment:
      <<: *store-environment
      RESONANCE_SHARD: "0"
      RESONANCE_ADVERTISE_URL: http://store:7380
    ports:
      - 127.0.0.1:7380:7380

  store-1:
    <<: *store
    profiles: [two-shards]
    environment:
      <<: *store-environment
      RESONANCE_SHARD: "1"
      RESONANCE_ADVERTISE_URL: http://store-1:7380

volumes:
  redis:
  data:
