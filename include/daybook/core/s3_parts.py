"""Writes an object in parts. S3 takes at most 5 GB in one request."""

from base64 import b64encode
from hashlib import md5
from typing import IO, Any

MAX_PARTS = 10_000
PART_BYTES = 64 << 20


def write(client: Any, address: dict[str, str], file: IO[bytes], size: int, condition: dict[str, str]) -> None:
    """The object appears whole or not at all, and only if the condition holds by then."""
    upload = address | {"UploadId": client.create_multipart_upload(**address)["UploadId"]}
    parts: list[dict[str, Any]] = []
    try:
        while data := file.read(max(PART_BYTES, size // MAX_PARTS + 1)):
            number = len(parts) + 1
            digest = b64encode(md5(data, usedforsecurity=False).digest()).decode()
            stored = client.upload_part(**upload, PartNumber=number, Body=data, ContentMD5=digest)
            parts.append({"PartNumber": number, "ETag": stored["ETag"]})
        client.complete_multipart_upload(**upload, MultipartUpload={"Parts": parts}, **condition)
    except BaseException:
        client.abort_multipart_upload(**upload)
        raise


def delete_unfinished(client: Any, bucket: str, prefix: str) -> None:
    """A writer that was killed leaves its parts behind, where no listing of objects shows them."""
    pages = client.get_paginator("list_multipart_uploads").paginate(Bucket=bucket, Prefix=prefix)
    for upload in [each for page in pages for each in page.get("Uploads", ())]:
        client.abort_multipart_upload(Bucket=bucket, Key=upload["Key"], UploadId=upload["UploadId"])
