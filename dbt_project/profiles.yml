# `source .daybook/env.sh` sets these variables for the analyst role. The pipeline sets them from its own Connection.
daybook:
  target: dev
  outputs:
    dev: &warehouse
      type: postgres
      host: "{{ env_var('DBT_HOST') }}"
      port: "{{ env_var('DBT_PORT') | int }}"
      dbname: "{{ env_var('DBT_DATABASE') }}"
      user: "{{ env_var('DBT_USER') }}"
      password: "{{ env_var('DBT_ENV_SECRET_PASSWORD') }}"
      sslmode: "{{ env_var('DBT_SSLMODE', '') }}"
      sslrootcert: "{{ env_var('DBT_SSLROOTCERT', '') }}"
      sslcert: "{{ env_var('DBT_SSLCERT', '') }}"
      sslkey: "{{ env_var('DBT_SSLKEY', '') }}"
      schema: "{{ env_var('DBT_USER') }}"
      threads: 2
    prod:
      <<: *warehouse
      schema: staging
