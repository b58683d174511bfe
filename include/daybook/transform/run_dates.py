"""Gives dbt the variables `run_date` and `end_date`, and finds out where a project reads them."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from daybook.core.days import Days
from daybook.transform import project_files

# The same day as `run_date`, for `env_var`.
VARIABLE = "DAYBOOK_RUN_DATE"
READ = re.compile(rf"""\bvar\(\s*\\?['"]+(?:run|end)_date\b|\b{VARIABLE}\b""")
CALL = re.compile(r"""\bvar\(\s*(['"])(?:run|end)_date\1\s*(?:,[^(){}]*)?\)""")
# A value that goes straight into the SQL, which dbt renders again for each run.
PRINTED = re.compile(r"""\{\{-?\s*var\(\s*['"](?:run|end)_date['"]\s*(?:,[^(){}]*)?\)\s*-?\}\}""")
CAPTURES = re.compile(r"\bend(?:set|call|macro|test)\b")
COMMENT = re.compile(r"\{#.*?#\}", re.DOTALL)
TAG = re.compile(r"\{\{.*?\}\}|\{%.*?%\}", re.DOTALL)
CALLED = re.compile(r"(\w+)\s*\(")


def as_flag(days: Days) -> str:
    return "--vars=" + json.dumps({"run_date": str(days.first), "end_date": str(days.last)})


def as_variables(days: Days) -> dict[str, str]:
    return {VARIABLE: str(days.first)}


def are_read_in(project: Path) -> bool:
    return any(READ.search(text) for _, text in templates_in(project))


def are_read_at_parse(project: Path) -> bool:
    """Whether a date may end up in a config. If so, the project is parsed anew for each day, which takes seconds."""
    for path, text in templates_in(project):
        is_plain_sql = path.suffix == ".sql" and not CAPTURES.search(text)
        if READ.search(PRINTED.sub("", text) if is_plain_sql else text):
            return True
    return False


def templates_in(folder: Path) -> Iterator[tuple[Path, str]]:
    for path in project_files.find(folder, project_files.TEMPLATES):
        yield path, path.read_text(encoding="utf-8", errors="replace")


def matching_macros(pattern: re.Pattern[str], macros: dict[str, str]) -> set[str]:
    """The names of the macros that hold the pattern, or call one that does."""
    found: set[str] = set()
    while more := {name for name, text in macros.items() if name not in found and match(pattern, [text], found)}:
        found |= more
    return found


def match(pattern: re.Pattern[str], templates: Iterable[str], macros: set[str]) -> bool:
    """Whether a template holds the pattern, or calls one of these macros."""
    texts = (COMMENT.sub("", text) for text in templates)
    return any(pattern.search(text) or (macros and macros & _calls_in(text)) for text in texts)


def _calls_in(template: str) -> set[str]:
    """A function of the SQL around the Jinja may have a macro's name."""
    return {name for tag in TAG.findall(template) for name in CALLED.findall(tag)}


def are_read_by(templates: Iterable[str], macros: set[str]) -> bool:
    return match(READ, templates, macros)
