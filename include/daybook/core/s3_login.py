"""An S3 client, from the URL of an Airflow Connection."""

import json
from functools import cache, partial
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

import boto3
import botocore.session
from botocore.config import Config
from botocore.credentials import AssumeRoleCredentialFetcher, CredentialResolver, DeferredRefreshableCredentials

from daybook.core.errors import Refused

CONFIG = Config(
    max_pool_connections=16,
    connect_timeout=10,
    retries={"mode": "standard", "max_attempts": 3},
    # Only the Connection says where the lake is. A shell may still have the local S3's address.
    ignore_configured_endpoint_urls=True,
    # Not every S3 knows the newer checksums. Each write carries an MD5 instead.
    request_checksum_calculation="when_required",
    response_checksum_validation="when_required",
)
# The names are those of Airflow's own AWS Connection, but for the last two.
KEYS = ("aws_access_key_id", "aws_secret_access_key", "aws_session_token")
OPTIONS = (
    *KEYS,
    "region_name",
    "endpoint_url",
    "verify",
    "role_arn",
    "assume_role_kwargs",
    "sts_endpoint_url",
    "folder",
)


def options_of(connection_url: str) -> dict[str, str]:
    """`connection_url` is aws://KEY:SECRET@/?endpoint_url=..."""
    login = urlsplit(connection_url)
    options = dict(parse_qsl(login.query))
    if unknown := options.keys() - set(OPTIONS):
        raise Refused(f"An S3 Connection has no option `{min(unknown)}`. It may have: {', '.join(OPTIONS)}.")
    if "role_arn" not in options and options.keys() & {"assume_role_kwargs", "sts_endpoint_url"}:
        raise Refused("An S3 Connection has options for taking a role, and no role_arn. Add that, or remove them.")
    if login.username:
        options["aws_access_key_id"] = unquote(login.username)
        options["aws_secret_access_key"] = unquote(login.password or "")
    return options


def client_of(options: dict[str, str]) -> Any:
    """With no key, boto3 finds its own."""
    verify = options.get("verify", "true")
    place = {
        "region_name": options.get("region_name"),
        "endpoint_url": options.get("endpoint_url"),
        "verify": {"true": None, "false": False}.get(verify.lower(), verify),
        "config": CONFIG,
    }
    keys = {name: options.get(name) for name in KEYS}
    if "role_arn" not in options:
        return session().client("s3", **keys, **place)
    return _in_role(options, keys, place).client("s3", **place)


@cache
def session() -> boto3.Session:
    core = botocore.session.get_session()
    # Parsing dates that nobody reads is most of the cost of a listing.
    core.get_component("response_parser_factory").set_parser_defaults(timestamp_parser=str)
    return boto3.Session(botocore_session=core)


class Role:
    """To botocore, a provider of credentials. It takes the role again before they end."""

    METHOD = "assume-role"

    def __init__(self, fetcher: AssumeRoleCredentialFetcher) -> None:
        self.fetcher = fetcher

    def load(self) -> DeferredRefreshableCredentials:
        return DeferredRefreshableCredentials(self.fetcher.fetch_credentials, self.METHOD)


def _in_role(options: dict[str, str], keys: dict[str, str | None], place: dict[str, Any]) -> boto3.Session:
    own = boto3.Session(**keys)
    if not (credentials := own.get_credentials()):
        raise Refused("The S3 Connection has a role_arn, and no keys were found to take that role with. Add them.")
    try:
        arguments = {"RoleSessionName": "daybook"} | json.loads(options.get("assume_role_kwargs", "{}"))
    except (ValueError, TypeError):
        raise Refused('assume_role_kwargs must be a JSON object, such as {"ExternalId": "..."}.') from None
    sts = place | {"endpoint_url": options.get("sts_endpoint_url", place["endpoint_url"])}
    fetcher = AssumeRoleCredentialFetcher(partial(own.client, **sts), credentials, options["role_arn"], arguments)
    core = botocore.session.get_session()
    core.register_component("credential_provider", CredentialResolver([Role(fetcher)]))
    return boto3.Session(botocore_session=core)
