# Write a password to .env once. Every `docker compose` command reads it there, and the database takes no other.
#   grep -qs ^NEO4J_PASSWORD= .env || (umask 077; printf "\nNEO4J_PASSWORD=%s\n" "$(openssl rand -hex 16)" >> .env)
#   docker compose up
name: crewmind

services:
  neo4j:
    image: neo4j:2026.08.1
    environment:
      NEO4J_AUTH: neo4j/${NEO4J_PASSWORD:?Write NEO4J_PASSWORD to .env, as the top of docker-compose.yml shows}
      NEO4J_dbms_usage__report_enabled: "false"
      NEO4J_server_fleet__discovery_enabled: "false"
      NEO4J_dbms_fleet__manager_enabled: "false"
      NEO4J_client_allow__telemetry: "false"
      NEO4J_dbms_security_allow__csv__import__from__file__urls: "false"
      NEO4J_dbms_security_http__static__content__security__policy__header: >-
        default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:;
        connect-src 'self' ws://localhost:7687 ws://127.0.0.1:7687
      NEO4J_db_tx__log_rotation_retention__policy: keep_none
      NEO4J_db_checkpoint_interval_time: 1m
      NEO4J_server_memory_heap_max__size: 1g
      NEO4J_server_memory_pagecache_size: 512m
    ports:
      - 127.0.0.1:7474:7474
      - 127.0.0.1:7687:7687
    volumes:
      - neo4j:/data
    healthcheck:
      test: [CMD, bash, -c, "</dev/tcp/127.0.0.1/7687"]
      interval: 2s
      retries: 150
    restart: unless-stopped

  crewmind:
    build: .
    depends_on:
      neo4j:
        condition: service_healthy
    env_file:
      - path: .env # Any setting, except those below.
        required: false
    environment:
      CREWMIND_HOME: /data
      CREWMIND_HOST: 0.0.0.0 # Inside the container. The port is published on loopback only.
      CREWMIND_PORT: ${CREWMIND_PORT:-8765}
      CREWMIND_NEO4J_URI: bolt://neo4j:7687
      CREWMIND_NEO4J_USER: neo4j
      CREWMIND_NEO4J_DATABASE: neo4j
      CREWMIND_NEO4J_PASSWORD: ${NEO4J_PASSWORD:?Write NEO4J_PASSWORD to .env, as the top of docker-compose.yml shows}
    ports:
      - 127.0.0.1:${CREWMIND_PORT:-8765}:${CREWMIND_PORT:-8765}
    volumes:
      - home:/data
      - models:/home/crewmind/.cache
    stop_grace_period: 45s
    restart: unless-stopped

volumes:
  neo4j:
  home:
  models:
