# Values for Apache Airflow's official Helm chart. docs/deployment.md says how to make the image and the secrets.
executor: LocalExecutor
airflowVersion: 3.4.1
images:
  airflow: {repository: registry.example.com/daybook-project, tag: 0.2.0}

postgresql: {enabled: false}
statsd: {enabled: false}
data: {metadataSecretName: daybook-airflow-database}
fernetKeySecretName: daybook-fernet-key
apiSecretKeySecretName: daybook-api-key
jwtSecretName: daybook-jwt-secret
createUserJob: {enabled: false}  # the chart's own user has a default password

# AIRFLOW_CONN_WAREHOUSE, AIRFLOW_CONN_LAKE and DAYBOOK_AIRFLOW_PASSWORD.
extraEnvFrom: |
  - secretRef: {name: daybook-connections}

env:
  # The first business day, which must never change. Delete this line if daybook.yml has it.
  - {name: DAYBOOK_START_DATE, value: "2026-01-01"}
  - {name: DAYBOOK_AIRFLOW_URL, value: "http://airflow-api-server:8080"}
  - {name: DAYBOOK_AIRFLOW_USER, value: admin}
  - {name: DBT_SEND_ANONYMOUS_USAGE_STATS, value: "false"}
  - {name: GX_ANALYTICS_ENABLED, value: "false"}
  - {name: RUNTIME__DLTHUB_TELEMETRY, value: "false"}

config:
  core:
    dags_folder: /project/dags
    dags_are_paused_at_creation: "False"
    default_timezone: UTC  # the same as `timezone` in daybook.yml
    parallelism: 6
  scheduler:
    mp_start_method: forkserver
    mp_forkserver_preload: daybook.orchestration.preload
  cosmos:
    enable_telemetry: "False"

migrateDatabaseJob:
  args: [python, -m, daybook.cli.cluster, migrate]

apiServer:
  args: [bash, -c, python -m daybook.cli.cluster parse && exec airflow api-server]
  startupProbe: {failureThreshold: 30}

scheduler:
  args: [bash, -c, python -m daybook.cli.cluster parse && exec airflow scheduler]
  startupProbe: {failureThreshold: 30}
  resources:
    requests: {cpu: "2", memory: 3Gi}

dagProcessor:
  args: [bash, -c, python -m daybook.cli.cluster parse && exec airflow dag-processor]
