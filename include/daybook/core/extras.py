"""Libraries that only some projects need are extras of the package."""

from importlib.util import find_spec

from daybook.core.errors import Refused

# For each extra, what needs it and a module that it brings.
EXTRAS = {
    "local": ("The local stack", "supervisor"),
    "api": ("An API", "dlt"),
    "mysql": ("MySQL", "pymysql"),
    "xlsx": ("An xlsx file", "openpyxl"),
    "kafka": ("Kafka", "confluent_kafka"),
    "celery": ("The Celery executor", "celery"),
}


def require(extra: str) -> None:
    purpose, module = EXTRAS[extra]
    if not find_spec(module):
        raise Refused(
            f"{purpose} needs the extra `{extra}`. Install Daybook's wheel or folder again with it:"
            f"  pip install 'PATH[{extra}]'"
        )
