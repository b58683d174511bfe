"""Finds the records of a day that share a key. The keys wait on disk, so a day of any size takes little memory."""

import sqlite3
from collections.abc import Iterable


class Repeats:
    """Records are numbered from 0, in the order in which they come."""

    def __init__(self) -> None:
        # An empty name gives a database in a temporary file.
        self._db = sqlite3.connect("")
        self._db.execute("create table records (key text, page integer)")

    def close(self) -> None:
        self._db.close()

    def add(self, keys: Iterable[str], pages: Iterable[int]) -> None:
        self._db.executemany("insert into records values (?, ?)", zip(keys, pages, strict=True))

    def within_a_page(self) -> str | None:
        """No shift of pages explains such a key."""
        self._db.execute("create index by_key on records (key, page)")
        row = self._db.execute("select key from records group by key, page having count(*) > 1 limit 1").fetchone()
        return row[0] if row else None

    def superseded(self) -> set[int]:
        """A record that changes while its day is read can come again on a later page. That one counts."""
        query = """
            select rowid - 1 from records as earlier
            where exists (select 1 from records where key = earlier.key and page > earlier.page)
        """
        return {number for (number,) in self._db.execute(query)}
