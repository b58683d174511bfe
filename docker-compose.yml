# The same services as `make up`, from the same settings and the same bootstrap code. `init` generates every secret.

x-daybook: &daybook
  image: daybook:0.2.0
  pull_policy: never
  init: true
  volumes:
    - state:/state
    - keys:/etc/seaweedfs
    # Only to be flushed to disk before a publication.
    - s3:/s3:ro
    # The whole folder: a file that is mounted by itself would stay as it was when an editor or git replaces it.
    - .:/project:ro
  environment:
    DAYBOOK_HOME: /project
    DAYBOOK_STATE_DIR: /state
    STACK_ADDRESSES: postgres=postgres:5432 s3=s3:8333 airflow=api-server:8080 broker=broker:6379
    STACK_AIRFLOW_URL: http://127.0.0.1:${AIRFLOW_PORT:-8080}
    STACK_RELAY: /state/relay.sock
    STACK_S3_FOLDER: /s3
    # `make up` changes it with what the state remembers, so that the services start again.
    STACK_VERSION:
    DEMO: ${DEMO:-}
    # Passed on from the host, if it sets them.
    DAYBOOK_ENVIRONMENT:
    DAYBOOK_START_DATE:
    DAYBOOK_TIMEZONE:
    DAYBOOK_RUN_AT:
    DAYBOOK_SCHEDULES:
    DAYBOOK_LAKE_URL:
    DAYBOOK_REPORTS_URL:
    DAYBOOK_CATCH_UP_DAYS:
    DAYBOOK_REPLICA_WAIT_SECONDS:
    DAYBOOK_BACKFILL_PARALLELISM:
    DAYBOOK_RETRY_SECONDS:
    DAYBOOK_PUBLISH:
    DAYBOOK_CLOSED_DAYS:
    DAYBOOK_ALERT_ROUTES:
    DAYBOOK_EVENT_ROUTES:
    DAYBOOK_HEARTBEAT:
    DAYBOOK_LINEAGE:
    DAYBOOK_HOLD_ALERT_HOURS:
    DAYBOOK_QUEUE_ALERT_MINUTES:
    DAYBOOK_EXECUTOR:
    DAYBOOK_WORKERS:
    DAYBOOK_KEEP_DAYS:
    DAYBOOK_HISTORY_DAYS:
    DAYBOOK_LOG_ALERT_MEGABYTES:
    DAYBOOK_CONTRACTS:
    DAYBOOK_AIRFLOW:
    DAYBOOK_CONN_SHOP:
    DAYBOOK_CONN_WAREHOUSE:
    DAYBOOK_CONN_ANALYST:
    DAYBOOK_CONN_READER:
    DAYBOOK_CONN_LAKE:

x-service: &service
  <<: *daybook
  restart: unless-stopped
  depends_on:
    bootstrap: {condition: service_completed_successfully}

x-patience: &patience
  interval: 10s
  timeout: 10s
  retries: 12
  start_period: 60s

# Takes the name of a part of Airflow. It imports nothing of Daybook's, since it runs every few seconds.
x-is-healthy: &is-healthy >-
  import json, sys, urllib.request;
  parts = json.load(urllib.request.urlopen("http://api-server:8080/api/v2/monitor/health"));
  sys.exit(parts[sys.argv[1]]["status"] != "healthy")

services:
  init:
    <<: *daybook
    build: .
    command: [init]

  # Through this, 127.0.0.1 in a Connection or a source's file is the host. It listens on no port.
  relay:
    <<: *daybook
    entrypoint: [python, -m, daybook.core.relay]
    network_mode: host
    restart: unless-stopped
    depends_on:
      init: {condition: service_completed_successfully}

  postgres:
    image: postgres:18.1
    restart: unless-stopped
    command:
      - postgres
      - --max_connections=200
      - --shared_buffers=512MB
      - --max_wal_size=4GB
      - --wal_level=logical
      - --max_slot_wal_keep_size=20GB
      # Neither old files of the log nor messages may keep an erased value.
      - --wal_recycle=off
      - --wal_init_zero=off
      - --log_error_verbosity=terse
      - --log_min_error_statement=panic
    shm_size: 1gb
    environment:
      POSTGRES_PASSWORD_FILE: /keys/postgres
    volumes:
      - postgres:/var/lib/postgresql
      - keys:/keys:ro
    ports: ["127.0.0.1:${POSTGRES_PORT:-15432}:5432"]
    depends_on:
      init: {condition: service_completed_successfully}
    healthcheck:
      <<: *patience
      test: [CMD, pg_isready, --host=127.0.0.1]

  s3:
    image: chrislusf/seaweedfs:4.18
    restart: unless-stopped
    command:
      - server
      - -dir=/data
      - -disableHttp
      - -ip=127.0.0.1
      - -ip.bind=127.0.0.1
      - -s3
      - -s3.ip.bind=0.0.0.0
      - -s3.config=/etc/seaweedfs/s3.json
      - -s3.port.iceberg=0
      - -master.telemetry=false
      - -master.volumeSizeLimitMB=1024
      # The image's entry point turns this on, and each volume would take its whole size at once.
      - -master.volumePreallocate=false
      - -master.maxParallelVacuumPerServer=1000
      - -volume.max=1000
      - -volume.preStopSeconds=0
    volumes:
      - s3:/data
      - keys:/etc/seaweedfs:ro
    ports: ["127.0.0.1:${S3_PORT:-18333}:8333"]
    depends_on:
      init: {condition: service_completed_successfully}
    healthcheck:
      <<: *patience
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8333/healthz"]

  bootstrap:
    <<: *daybook
    command: [bootstrap]
    depends_on:
      postgres: {condition: service_healthy}
      s3: {condition: service_healthy}
      relay: {condition: service_started}

  api-server:
    <<: *service
    command: [airflow, api-server, --host=0.0.0.0, --port=8080]
    ports: ["127.0.0.1:${AIRFLOW_PORT:-8080}:8080"]
    healthcheck:
      <<: *patience
      test: [CMD, python, -c, *is-healthy, metadatabase]

  scheduler:
    <<: *service
    command: [airflow, scheduler, --skip-serve-logs]
    healthcheck:
      <<: *patience
      test: [CMD, python, -c, *is-healthy, scheduler]

  dag-processor:
    <<: *service
    command: [airflow, dag-processor]
    healthcheck:
      <<: *patience
      test: [CMD, python, -c, *is-healthy, dag_processor]

  triggerer:
    <<: *service
    command: [airflow, triggerer, --skip-serve-logs]
    healthcheck:
      <<: *patience
      test: [CMD, python, -c, *is-healthy, triggerer]

  # DAYBOOK_EXECUTOR=celery COMPOSE_PROFILES=celery docker compose up
  broker:
    image: valkey/valkey:9.0.0
    profiles: [celery]
    restart: unless-stopped
    command: [valkey-server, /keys/valkey.conf]
    volumes: ["keys:/keys:ro"]
    depends_on:
      init: {condition: service_completed_successfully}
    healthcheck:
      <<: *patience
      test: [CMD-SHELL, "valkey-cli ping | grep -q NOAUTH"]

  worker:
    <<: *service
    profiles: [celery]
    command: [env, DAYBOOK_STATE_DIR=/tmp/worker, python, -m, daybook.stack.worker, --skip-serve-logs]
    deploy: {replicas: 2}

  demo:
    <<: *service
    command: [python, -m, daybook.stack.demo]

  first-run:
    <<: *daybook
    command: [first-run]
    depends_on:
      api-server: {condition: service_healthy}
      scheduler: {condition: service_healthy}
      dag-processor: {condition: service_healthy}

volumes:
  state:
  keys:
  postgres:
  s3:
