# Values for Apache Airflow's official Helm chart, with KubernetesExecutor. NOT RUN: no cluster has tried them.
# docs/deployment.md says how to build the image and the secret that they name.
executor: KubernetesExecutor
airflowVersion: 3.4.1
defaultAirflowRepository: registry.example.com/daybook
defaultAirflowTag: 0.2.0
uid: 50000

postgresql: {enabled: false}
statsd: {enabled: false}
data: {metadataSecretName: daybook-airflow-database}
fernetKeySecretName: daybook-fernet-key
apiSecretKeySecretName: daybook-api-key
jwtSecretName: daybook-jwt-secret
createUserJob: {enabled: false}  # the chart's own user has a default password

# AIRFLOW_CONN_WAREHOUSE, _LAKE, _SHOP and _AIRFLOW_DB, and DAYBOOK_AIRFLOW_USER and _PASSWORD.
extraEnvFrom: |
  - secretRef: {name: daybook-connections}

env:
  - {name: DAYBOOK_HOME, value: /project}
  - {name: PYTHONPATH, value: /project}
  - {name: DAYBOOK_ENVIRONMENT, value: prod}
  - {name: DAYBOOK_AIRFLOW_URL, value: "http://airflow-api-server:8080"}
  - {name: DBT_SEND_ANONYMOUS_USAGE_STATS, value: "false"}
  - {name: GX_ANALYTICS_ENABLED, value: "false"}
  - {name: RUNTIME__DLTHUB_TELEMETRY, value: "false"}

config:
  core:
    dags_folder: /project/dags
    dags_are_paused_at_creation: "False"
    default_timezone: UTC  # the same as `timezone` in daybook.yml
  cosmos:
    enable_telemetry: "False"

logs:
  persistence: {enabled: true}

workers:
  resources:
    requests: {cpu: "1", memory: 1536Mi}
