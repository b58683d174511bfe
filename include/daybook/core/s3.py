"""Objects under one S3 prefix."""

import json
from functools import cache
from pathlib import Path
from typing import IO, Any
from urllib.parse import parse_qsl, unquote, urlsplit

import boto3
import botocore.session
from botocore.config import Config
from botocore.exceptions import ClientError

from daybook.core import disk

CONFIG = Config(
    max_pool_connections=16,
    connect_timeout=10,
    retries={"mode": "standard", "max_attempts": 3},
    # Only the Connection says where the lake is. A shell may still have the local S3's address.
    ignore_configured_endpoint_urls=True,
    # Lake objects carry their own checksum, which is verified on every read.
    request_checksum_calculation="when_required",
    response_checksum_validation="when_required",
)
LOST_A_RACE = ("PreconditionFailed", "ConditionalRequestConflict")


@cache
def session() -> boto3.Session:
    core = botocore.session.get_session()
    # Parsing dates that nobody reads is most of the cost of a listing.
    core.get_component("response_parser_factory").set_parser_defaults(timestamp_parser=str)
    return boto3.Session(botocore_session=core)


def is_unreadable(error: ClientError) -> bool:
    """After a power cut, SeaweedFS may know of an object and lack its bytes."""
    return bool(error.response["Error"]["Code"] == "InternalError")


def split_url(url: str) -> tuple[str, str]:
    """The bucket of s3://BUCKET/PATH, and the path."""
    bucket, _, path = url.removeprefix("s3://").partition("/")
    return bucket, path


class Store:
    """The objects under one URL, by their paths below it."""

    def __init__(self, url: str, connection_url: str) -> None:
        """`connection_url` is aws://KEY:SECRET@/?endpoint_url=...; with no key, boto3 finds its own credentials."""
        self.url = url.rstrip("/")
        self.bucket, self.prefix = split_url(f"{self.url}/")
        login = urlsplit(connection_url)
        options = dict(parse_qsl(login.query))
        self._folder = options.get("folder")
        self.client = session().client(
            "s3",
            aws_access_key_id=unquote(login.username or "") or None,
            aws_secret_access_key=unquote(login.password or "") or None,
            endpoint_url=options.get("endpoint_url"),
            region_name=options.get("region_name"),
            verify=options.get("verify"),
            config=CONFIG,
        )

    def address(self, path: str) -> dict[str, str]:
        return {"Bucket": self.bucket, "Key": self.prefix + path}

    def sync(self) -> None:
        """S3 has stored an object once it has answered. The local SeaweedFS has not, so its `folder` is flushed."""
        if self._folder:
            disk.flush_recent(Path(self._folder))

    def etags(self, prefix: str, after: str | None = None) -> dict[str, str]:
        """The path and ETag of every object whose path starts with `prefix`, and sorts after `after`."""
        start = {"StartAfter": self.prefix + after} if after else {}
        paginator = self.client.get_paginator("list_objects_v2")
        pages = paginator.paginate(Bucket=self.bucket, Prefix=self.prefix + prefix, **start)
        listed = (each for page in pages for each in page.get("Contents", ()))
        found = {each["Key"].removeprefix(self.prefix): each["ETag"] for each in listed}
        # In a bucket with versioning, SeaweedFS also lists what does not sort after it.
        return {path: etag for path, etag in found.items() if path > (after or "")}

    def download(self, path: str, file: IO[bytes]) -> str:
        """Copy an object into `file`, and return the ETag of what was copied."""
        response = self.client.get_object(**self.address(path))
        file.writelines(response["Body"].iter_chunks(1 << 20))
        return str(response["ETag"])

    def replace(self, path: str, file: IO[bytes], etag: str | None) -> bool:
        """Write the object only if it still has that ETag, or is still absent. False if another writer came first."""
        condition = {"IfMatch": etag} if etag else {"IfNoneMatch": "*"}
        try:
            self.client.put_object(**self.address(path), Body=file, **condition)
        except ClientError as error:
            if error.response["Error"]["Code"] in LOST_A_RACE:
                return False
            raise
        return True

    def read(self, path: str) -> bytes:
        return bytes(self.client.get_object(**self.address(path))["Body"].read())

    def write(self, path: str, body: bytes | IO[bytes], content_type: str = "application/octet-stream") -> None:
        self.client.put_object(**self.address(path), Body=body, ContentType=content_type)

    def delete(self, path: str) -> None:
        self.client.delete_object(**self.address(path))

    def delete_all(self, prefix: str) -> None:
        for path in self.etags(prefix):
            self.delete(path)

    def delete_old_versions(self, prefix: str) -> None:
        """In a bucket with versioning, a write or a delete only hides what was there."""
        paginator = self.client.get_paginator("list_object_versions")
        pages = paginator.paginate(Bucket=self.bucket, Prefix=self.prefix + prefix)
        versions = [each for page in pages for each in page.get("Versions", ())]
        for version in versions:
            if not version["IsLatest"]:
                self.client.delete_object(Bucket=self.bucket, Key=version["Key"], VersionId=version["VersionId"])

    def write_json(self, path: str, value: Any) -> None:
        self.write(path, json.dumps(value, default=str).encode(), "application/json")
