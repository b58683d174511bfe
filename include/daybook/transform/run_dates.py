"""Gives dbt the variables `run_date` and `end_date`, and finds out where a project reads them."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from jinja2 import Environment, TemplateSyntaxError, nodes

from daybook.core.days import Days
from daybook.transform import project_files

NAMES = ("run_date", "end_date")
READ = re.compile(r"""\bvar\(\s*\\?['"]+(?:run|end)_date\b""")
# A value that goes straight into the SQL, which dbt renders again for each run.
PRINTED = re.compile(r"""\{\{-?\s*var\(\s*['"](?:run|end)_date['"]\s*(?:,[^(){}]*)?\)\s*-?\}\}""")
CAPTURES = re.compile(r"\bend(?:set|call|macro|test)\b")
COMMENT = re.compile(r"\{#.*?#\}", re.DOTALL)
TAG = re.compile(r"\{\{.*?\}\}|\{%.*?%\}", re.DOTALL)
CALLED = re.compile(r"(\w+)\s*\(")
JINJA = Environment(extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"])


def as_flag(days: Days) -> str:
    return "--vars=" + json.dumps({"run_date": str(days.first), "end_date": str(days.last)})


def are_read_in(project: Path) -> bool:
    return any(READ.search(text) for _, text in _files(project))


def matter_in(project: Path) -> bool:
    """Whether anything but a windowed model reads them."""
    dated = [(path, text) for path, text in _files(project) if READ.search(text)]
    return any(path.suffix != ".sql" or not only_when_incremental(text, set()) for path, text in dated)


def are_read_at_parse(project: Path) -> bool:
    """Whether a date may end up in a config. If so, the project is parsed anew for each day, which takes seconds."""
    for path, text in _files(project):
        is_plain_sql = path.suffix == ".sql" and not CAPTURES.search(text)
        if READ.search(PRINTED.sub("", text) if is_plain_sql else text):
            return True
    return False


def _files(folder: Path) -> Iterator[tuple[Path, str]]:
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


def only_when_incremental(template: str, macros: set[str]) -> bool:
    """Whether the model reads a date, and yet a whole build of it is the same on any day."""
    try:
        tree = JINJA.parse(template)
    except TemplateSyntaxError:
        return False
    return _is_dated(tree, macros, is_incremental=True) and not _is_dated(tree, macros, is_incremental=False)


def _is_dated(node: nodes.Node, macros: set[str], is_incremental: bool) -> bool:
    if isinstance(node, nodes.Call):
        first = node.args[0] if node.args else None
        if _called(node) in macros or (_called(node) == "var" and getattr(first, "value", None) in NAMES):
            return True
    if isinstance(node, nodes.Const) and READ.search(str(node.value)):
        return True
    is_guarded = isinstance(node, nodes.If | nodes.CondExpr) and _is_guard(node.test)
    skipped = ("body", "expr1") if is_guarded and not is_incremental else ()
    return any(_is_dated(child, macros, is_incremental) for child in node.iter_child_nodes(exclude=skipped))


def _is_guard(test: nodes.Node) -> bool:
    if isinstance(test, nodes.And):
        return _is_guard(test.left) or _is_guard(test.right)
    return isinstance(test, nodes.Call) and _called(test) == "is_incremental"


def _called(call: nodes.Call) -> str | None:
    if isinstance(call.node, nodes.Getattr):
        return call.node.attr
    return call.node.name if isinstance(call.node, nodes.Name) else None
