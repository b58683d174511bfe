"""Finds the lake objects that cannot give what was loaded from them."""

from dataclasses import dataclass
from datetime import datetime

from botocore.exceptions import ClientError

from daybook.core.s3 import Store, is_unreadable
from daybook.core.threads import map_ahead
from daybook.lake.objects import Damaged, LakeObject

OBJECTS_AT_ONCE = 3

# For each lake object, the times of some of its batches.
Batches = dict[str, set[datetime]]


@dataclass(frozen=True)
class Damage:
    """Why an object cannot give all of them. One that is readable still gives the rest."""

    path: str
    problem: str
    is_readable: bool = False


def inspect(lake: Store, batches: Batches) -> list[Damage]:
    def inspect_one(path: str) -> Damage | None:
        try:
            with LakeObject(lake, path) as found:
                if batches[path] <= found.by_time.keys():
                    return None
        except lake.client.exceptions.NoSuchKey:
            return Damage(path, f"{lake.url}/{path} is missing.")
        except ClientError as error:
            if not is_unreadable(error):
                raise
            return Damage(path, f"{lake.url}/{path} is listed, and S3 cannot read it.")
        except Damaged as error:
            return Damage(path, str(error).splitlines()[0])
        return Damage(path, f"{lake.url}/{path} lacks rows that were loaded from it.", is_readable=True)

    return [damage for damage in map_ahead(inspect_one, list(batches), OBJECTS_AT_ONCE) if damage]
