import os
from urllib.parse import urlsplit

from sqlmesh.core.config import Config, GatewayConfig, ModelDefaultsConfig
from sqlmesh.core.config.connection import PostgresConnectionConfig

login = urlsplit(os.environ["TARGET_URL"])
warehouse = PostgresConnectionConfig(
    host=login.hostname, port=login.port, user=login.username, password=login.password, database=login.path[1:]
)
config = Config(
    gateways={"warehouse": GatewayConfig(connection=warehouse)},
    model_defaults=ModelDefaultsConfig(dialect="postgres", start=os.environ["FIRST_DAY"]),
    disable_anonymized_analytics=True,
)
