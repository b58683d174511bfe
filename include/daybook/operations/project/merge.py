"""Merges two people's edits of one text, line by line."""

from dataclasses import dataclass
from difflib import SequenceMatcher


@dataclass(frozen=True, order=True)
class Edit:
    """The lines from `start` to before `end` become `lines`."""

    start: int
    end: int
    lines: tuple[bytes, ...]


def merge(base: bytes, mine: bytes, theirs: bytes) -> bytes | None:
    """Both sides' edits of `base`, or None if they touch the same lines. Unlike in git, neighbours do not clash."""
    original = base.splitlines()
    edits = sorted({*_edits(original, mine.splitlines()), *_edits(original, theirs.splitlines())})
    merged: list[bytes] = []
    position = 0
    for edit in edits:
        if edit.start < position:
            return None
        merged += original[position : edit.start]
        merged += edit.lines
        position = edit.end
    merged += original[position:]
    return b"".join(line + b"\n" for line in merged)


def _edits(original: list[bytes], edited: list[bytes]) -> list[Edit]:
    steps = SequenceMatcher(None, original, edited, autojunk=False).get_opcodes()
    return [Edit(start, end, tuple(edited[first:last])) for tag, start, end, first, last in steps if tag != "equal"]
