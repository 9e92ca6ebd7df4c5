# Neo4j with its Browser, and the app, for this computer only. See docs/server.md.
name: careflow

services:
  neo4j:
    image: neo4j:5.26.30-community
    environment:
      NEO4J_AUTH: neo4j/${NEO4J_PASSWORD:?Set NEO4J_PASSWORD to 8 or more characters with no slash}
      # In a setting's name, _ stands for a dot and __ for an underscore.
      NEO4J_dbms_usage__report_enabled: "false"
      NEO4J_client_allow__telemetry: "false"
      NEO4J_dbms_security_allow__csv__import__from__file__urls: "false"
      NEO4J_internal_dbms_cypher__ip__blocklist: 0.0.0.0/0,::/0
      NEO4J_internal_dbms_bolt_netty__server__shutdown__quiet__period: "0"
      NEO4J_db_tx__log_preallocate: "false"
      NEO4J_db_tx__log_rotation_retention__policy: keep_none
      NEO4J_db_transaction_timeout: 10m
      NEO4J_server_memory_heap_max__size: ${CAREFLOW_HEAP:-2g}
      NEO4J_server_memory_pagecache_size: ${CAREFLOW_PAGE_CACHE:-1g}
      NEO4J_db_memory_transaction_max: ${CAREFLOW_TRANSACTION_MEMORY:-1g}
    ports:
      - 127.0.0.1:7474:7474
      - 127.0.0.1:7687:7687
    volumes:
      - database:/data
      - logs:/logs
    healthcheck:
      # A query, because the port opens before the database does.
      test: NEO4J_USERNAME=neo4j NEO4J_PASSWORD="$${NEO4J_AUTH#*/}" cypher-shell "RETURN 1"
      interval: 15s
      timeout: 15s
      retries: 10
      start_period: 60s
    stop_grace_period: 2m

  app:
    build: .
    # There is no sign-in: only this computer reaches the published port. Put a proxy that has one before any other.
    command: careflow app --address 0.0.0.0 --proxy-sign-in --port 8501 --no-browser
    environment:
      NEO4J_URI: bolt://neo4j:7687
      NEO4J_USERNAME: neo4j
      NEO4J_PASSWORD: ${NEO4J_PASSWORD:?Set NEO4J_PASSWORD to 8 or more characters with no slash}
    ports:
      - 127.0.0.1:8501:8501
    volumes:
      - workspace:/workspace
    depends_on:
      neo4j:
        condition: service_healthy
    init: true

volumes:
  database:
  logs:
  workspace:
