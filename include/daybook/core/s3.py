"""Objects under one S3 prefix."""

import io
import json
from base64 import b64encode
from hashlib import file_digest
from pathlib import Path
from typing import IO, Any

from botocore.exceptions import ClientError

from daybook.core import disk, s3_login, s3_parts

ONE_REQUEST_BYTES = 4 << 30
TO_DELETE_OLD_VERSIONS = (
    "s3:ListBucketVersions, s3:DeleteObjectVersion, s3:ListBucketMultipartUploads and s3:AbortMultipartUpload"
)
LOST_A_RACE = ("PreconditionFailed", "ConditionalRequestConflict")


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
        self.url = url.rstrip("/")
        self.bucket, self.prefix = split_url(f"{self.url}/")
        options = s3_login.options_of(connection_url)
        self._folder = options.get("folder")
        self.client = s3_login.client_of(options)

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
            self._put(path, file, condition)
        except ClientError as error:
            if error.response["Error"]["Code"] in LOST_A_RACE:
                return False
            raise
        return True

    def read(self, path: str) -> bytes:
        return bytes(self.client.get_object(**self.address(path))["Body"].read())

    def write(self, path: str, body: bytes | IO[bytes], content_type: str = "application/octet-stream") -> None:
        self._put(path, io.BytesIO(body) if isinstance(body, bytes) else body, {}, ContentType=content_type)

    def _put(self, path: str, file: IO[bytes], condition: dict[str, str], **options: str) -> None:
        size = file.seek(0, io.SEEK_END)
        file.seek(0)
        if size > ONE_REQUEST_BYTES:
            s3_parts.write(self.client, self.address(path), file, size, condition)
            return
        # A bucket with Object Lock refuses a write that has no checksum.
        digest = b64encode(file_digest(file, "md5").digest()).decode()  # type: ignore[arg-type]
        file.seek(0)
        self.client.put_object(**self.address(path), Body=file, ContentMD5=digest, **condition, **options)

    def copy(self, path: str, to: str) -> None:
        self.client.copy(self.address(path), **self.address(to))

    def delete(self, path: str) -> None:
        self.client.delete_object(**self.address(path))

    def delete_all(self, prefix: str) -> None:
        for path in self.etags(prefix):
            self.delete(path)

    def delete_old_versions(self, prefix: str) -> None:
        """In a bucket with versioning, a write or a delete only hides what was there. Unfinished writes go too."""
        paginator = self.client.get_paginator("list_object_versions")
        pages = paginator.paginate(Bucket=self.bucket, Prefix=self.prefix + prefix)
        versions = [each for page in pages for each in page.get("Versions", ())]
        for version in versions:
            if not version["IsLatest"]:
                self.client.delete_object(Bucket=self.bucket, Key=version["Key"], VersionId=version["VersionId"])
        s3_parts.delete_unfinished(self.client, self.bucket, self.prefix + prefix)

    def write_json(self, path: str, value: Any) -> None:
        self.write(path, json.dumps(value, default=str).encode(), "application/json")
