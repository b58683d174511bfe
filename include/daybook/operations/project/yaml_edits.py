"""Changes one value in a user's YAML file. Loading and dumping the file would lose its comments."""

from pathlib import Path
from typing import Any

import yaml


def set_key(path: Path, place: list[str | int], key: str, value: str) -> None:
    """Set `key` in the mapping that these keys and positions lead to. `value` is YAML, on one line."""
    text = path.read_text(encoding="utf-8")
    mapping: Any = yaml.compose(text)
    for step in place:
        mapping = mapping.value[step] if isinstance(step, int) else _entries(mapping)[step][1]
    entries = _entries(mapping)
    if key in entries:
        name, old = entries[key]
        start, end = name.start_mark.index, _end(old)
        written = f"{key}: {value}"
    else:
        first = mapping.value[0][0].start_mark
        start = end = first.index
        separator = ", " if mapping.flow_style else "\n" + " " * first.column
        written = f"{key}: {value}{separator}"
    path.write_text(text[:start] + written + text[end:], encoding="utf-8")


def _entries(mapping: yaml.MappingNode) -> dict[str, tuple[yaml.Node, yaml.Node]]:
    return {name.value: (name, value) for name, value in mapping.value}


def _end(node: yaml.Node) -> int:
    """A list that is written an item a line also takes in the blank lines and comments after it."""
    if isinstance(node, yaml.SequenceNode) and not node.flow_style:
        return _end(node.value[-1])
    return int(node.end_mark.index)
