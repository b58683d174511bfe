"""Reads the rows of a one-column result straight from PyMySQL's buffer, which it does not promise to keep.

The driver makes several objects for each row, which costs a tenth of a first load's time. A packet is three bytes of
length, one of sequence, and then the value with its own length. Whatever is not such a row is left to the driver.
"""

from collections.abc import Generator

from pymysql.cursors import SSCursor

from daybook.extract.mysql.connecting import Connection

HEADER_BYTES = 4
# A value's first byte is its length, unless it is one of these or higher.
NULL, TWO_BYTE_LENGTH = 251, 252


def values(db: Connection, query: str) -> Generator[list[bytes | None], None, None]:
    """Some at a time."""
    with db.cursor(SSCursor) as cursor:
        cursor.execute(query)
        while row := cursor.fetchone():
            yield [row[0], *_buffered(db)]


def _buffered(db: Connection) -> list[bytes]:
    """Take the whole rows that have arrived."""
    buffer = db._rfile.peek()
    found = []
    at = 0
    while at + HEADER_BYTES < len(buffer):
        start = at + HEADER_BYTES
        end = start + buffer[at] + (buffer[at + 1] << 8) + (buffer[at + 2] << 16)
        first = buffer[start]
        if end > len(buffer) or first == NULL or first > TWO_BYTE_LENGTH:
            break
        found.append(buffer[start + (3 if first == TWO_BYTE_LENGTH else 1) : end])
        at = end
    db._rfile.read(at)
    db._next_seq_id = (db._next_seq_id + len(found)) % 256
    return found
