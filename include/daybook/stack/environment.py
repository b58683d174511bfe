"""The environment that points Airflow, dbt and daybook at one stack."""

import json
import os
from urllib.parse import urlencode, urlsplit

from daybook.core.settings import VARIABLES, Settings, state_dir
from daybook.stack import demo
from daybook.stack.state import State
from daybook.transform import dbt

QUIET = {
    "AIRFLOW__COSMOS__ENABLE_TELEMETRY": "false",
    "AWS_EC2_METADATA_DISABLED": "true",
    "DBT_SEND_ANONYMOUS_USAGE_STATS": "false",
    "DO_NOT_TRACK": "1",
    "GX_ANALYTICS_ENABLED": "false",
    "RUNTIME__DLTHUB_TELEMETRY": "false",
    "SCARF_NO_ANALYTICS": "true",
}


def environment(state: State, settings: Settings) -> dict[str, str]:
    folder = os.environ.get("STACK_S3_FOLDER", state_dir() / "services" / "s3")
    lake = {"endpoint_url": f"http://{state.address('s3')}", "folder": folder}
    analyst_url = state.connections.get("analyst", state.database_url("analyst", "warehouse"))
    project_demo = demo.active_demo(settings.home)
    variables = {
        **QUIET,
        **(demo.variables(state, project_demo) if project_demo else {}),
        # So that a DAG can import the project's own code as include.<name>.
        "PYTHONPATH": str(settings.home),
        **airflow_config(state, settings),
        **{VARIABLES[name]: value for name, value in state.overrides.items()},
        "DAYBOOK_DEFAULTS": json.dumps(state.defaults),
        "DAYBOOK_HOME": str(settings.home),
        "DAYBOOK_STATE_DIR": str(state_dir()),
        "DAYBOOK_AIRFLOW_URL": f"http://{state.address('airflow')}",
        "DAYBOOK_AIRFLOW_USER": "admin",
        "DAYBOOK_AIRFLOW_PASSWORD": state.password("admin"),
        "DAYBOOK_READER_URL": state.connections.get("reader", state.database_url("reader", "warehouse")),
        "AIRFLOW_CONN_AIRFLOW_DB": state.database_url("airflow", "airflow"),
        "AIRFLOW_CONN_WAREHOUSE": state.database_url("pipeline", "warehouse"),
        "AIRFLOW_CONN_LAKE": f"aws://{state.s3_key}:{state.secret('s3')}@/?{urlencode(lake)}",
        **analyst_environment(settings, analyst_url),
        **{f"AIRFLOW_CONN_{name.upper()}": url for name, url in state.connections.items()},
    }
    if "lake" not in state.connections:
        return variables | local_s3(state)
    if not urlsplit(state.connections["lake"]).username:  # an IAM role's keys may come from the metadata service
        del variables["AWS_EC2_METADATA_DISABLED"]
    return variables


def analyst_environment(settings: Settings, url: str) -> dict[str, str]:
    return {
        "DAYBOOK_ANALYST_URL": url,
        **dbt.project_environment(settings),
        **dbt.login_environment(url),
        # What an analyst has not built, such as a seed, is read from production.
        "DBT_DEFER": "true",
        "DBT_STATE": str(dbt.target_dir()),
    }


def local_s3(state: State) -> dict[str, str]:
    return {
        "AWS_ACCESS_KEY_ID": state.s3_key,
        "AWS_SECRET_ACCESS_KEY": state.secret("s3"),
        "AWS_ENDPOINT_URL": f"http://{state.address('s3')}",
        "AWS_DEFAULT_REGION": "us-east-1",
    }


def airflow_config(state: State, settings: Settings) -> dict[str, str]:
    config: dict[str, dict[str, object]] = {
        "core": {
            "dags_folder": settings.home / "dags",
            "load_examples": False,
            "dags_are_paused_at_creation": False,
            "default_timezone": settings.timezone,
            "executor": "LocalExecutor",
            "parallelism": 6,
            # A DAG that changed twice in 30 s would otherwise keep its old tasks until the next round of parsing.
            "min_serialized_dag_update_interval": 2,
            "hostname_callable": "socket.gethostname",
            "auth_manager": "airflow.providers.fab.auth_manager.fab_auth_manager.FabAuthManager",
            "execution_api_server_url": f"http://{state.address('airflow')}/execution/",
            "fernet_key": state.fernet_key,
        },
        "database": {"sql_alchemy_conn": state.database_url("airflow", "airflow").replace("://", "+psycopg2://")},
        "api": {"secret_key": state.secret("api")},
        "api_auth": {"jwt_secret": state.secret("jwt")},
        "scheduler": {
            "scheduler_idle_sleep_time": 0.2,
            # Tasks are forked from a process that has already imported dbt, Arrow and Great Expectations.
            "mp_start_method": "forkserver",
            "mp_forkserver_preload": "daybook.orchestration.preload",
            # After a crash, take the dead scheduler's and workers' tasks back within a minute.
            "orphaned_tasks_check_interval": 20,
            "task_instance_heartbeat_timeout": 60,
        },
        "dag_processor": {"parsing_processes": 1, "min_file_process_interval": 120, "refresh_interval": 5},
        "cosmos": {"cache_dir": dbt.cache_dir()},
    }
    if settings.executor == "celery":
        config["core"] |= {"executor": "CeleryExecutor", "parallelism": 3 * settings.workers}
        config["logging"] = {"base_log_folder": state_dir() / "airflow" / "logs"}
        config["celery"] = {
            "broker_url": f"redis://:{state.secret('broker')}@{state.address('broker')}/0",
            "result_backend": f"db+{config['database']['sql_alchemy_conn']}",
            "worker_concurrency": 3,
            "extra_celery_config": '{"imports": ["daybook.orchestration.preload"]}',
        }
    for name, value in settings.airflow.items():
        section, key = name.split(".")
        config.setdefault(section, {})[key] = value
    variables = {"AIRFLOW_HOME": str(state_dir() / "airflow")}
    for section, values in config.items():
        variables |= {f"AIRFLOW__{section}__{key}".upper(): str(value) for key, value in values.items()}
    return variables
