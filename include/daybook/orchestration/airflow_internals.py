"""All that leans on Python of Airflow's that it does not promise to keep. Read this file when raising its version.

Each function says why the public interface will not do. Each imports what it needs when it is called, because
commands use this module too, and Airflow takes seconds to import.
"""

import sys
from collections.abc import Callable
from typing import Any


def redact(text: str) -> str:
    """Airflow masks secrets in logs only. Notes, XComs and alerts need the same, and the masker is not exported."""
    from airflow.sdk._shared.secrets_masker import redact

    return str(redact(text))


def is_supervised() -> bool:
    """Whether this is a task, a trigger or a DAG's parser. There is no public way to ask."""
    return hasattr(sys.modules.get("airflow.sdk.execution_time.task_runner"), "SUPERVISOR_COMMS")


def connection_from_database(connection: str) -> Any:
    """Outside a task, the SDK's `Connection.get` passes over Airflow's own database."""
    from airflow.models import Connection

    return Connection.get_connection_from_secrets(connection)


def emitted_extras(context: Any, alias: Any) -> list[dict[str, Any]]:
    """The extras of the events that a task has added to an alias. The public accessor can only add them."""
    return [event.extra for event in context["outlet_events"][alias].asset_alias_events]


def add_dag_callbacks(dag: Any, on_success: Callable[..., None], on_failure: Callable[..., None]) -> None:
    """A DAG notes at its creation whether it has callbacks, so a policy that adds some must say so."""
    for name, callback in (("on_success_callback", on_success), ("on_failure_callback", on_failure)):
        own = getattr(dag, name) or []
        setattr(dag, name, [*own, callback] if isinstance(own, list) else [own, callback])
        setattr(dag, f"has_{name}", True)


def is_api_server() -> bool:
    """Every process loads the plugin, and nothing tells a plugin which one it is in."""
    return "airflow.api_fastapi.app" in sys.modules and "api-server" in sys.argv


def is_scheduler() -> bool:
    return sys.argv[1:2] == ["scheduler"]


def run_command(*arguments: str) -> None:
    """`airflow ...` in this process. A process for each command would spend most of its time on imports."""
    from airflow.cli.cli_parser import get_parser

    parsed = get_parser().parse_args(arguments)
    parsed.func(parsed)


def warm_up() -> None:
    """Load what a task's process would load on its way to the task."""
    import airflow.dag_processing.bundles.local
    import airflow.dag_processing.dagbag
    import airflow.providers.standard.decorators.python
    import airflow.sdk.execution_time.task_runner  # noqa: F401
    from airflow.sdk.listener import get_listener_manager

    get_listener_manager()
