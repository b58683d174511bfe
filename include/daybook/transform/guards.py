"""Finds out whether a template reads the run's days only under `is_incremental()`, as a windowed model does."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from jinja2 import Environment, TemplateSyntaxError, nodes

from daybook.transform import run_dates

NAMES = ("run_date", "end_date")
JINJA = Environment(extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"])


@dataclass(frozen=True)
class Macros:
    """The names of the macros that read a day, and of those that do so even in a whole build."""

    dated: set[str] = field(default_factory=set)
    always_dated: set[str] = field(default_factory=set)

    @classmethod
    def of(cls, texts: dict[str, str]) -> "Macros":
        dated = run_dates.matching_macros(run_dates.READ, texts)
        always: set[str] = set()
        while more := {name for name in dated - always if _is_dated(texts[name], always, is_incremental=False)}:
            always |= more
        return cls(dated, always)


def only_when_incremental(template: str, macros: Macros) -> bool:
    """Whether the model reads a day, and yet a whole build of it is the same on any day."""
    is_whole_dated = _is_dated(template, macros.always_dated, is_incremental=False)
    return _is_dated(template, macros.dated, is_incremental=True) and not is_whole_dated


def days_matter_in(project: Path) -> bool:
    """Whether anything but a windowed model reads them."""
    dated = [(path, text) for path, text in run_dates.templates_in(project) if run_dates.READ.search(text)]
    return any(path.suffix != ".sql" or not only_when_incremental(text, Macros()) for path, text in dated)


def guarded(template: str) -> tuple[str, set[str]]:
    """The SQL, and the names in the Jinja, that only an incremental run has."""
    tree = JINJA.parse(template)
    always = {id(node) for node in _walk(tree, is_incremental=False)}
    sql = " ".join(node.data for node in tree.find_all(nodes.TemplateData) if id(node) not in always)
    return sql, {node.name for node in tree.find_all(nodes.Name) if id(node) not in always}


def _is_dated(template: str, macros: set[str], is_incremental: bool) -> bool:
    try:
        tree = JINJA.parse(template)
    except TemplateSyntaxError:
        return True
    # To put a day in a variable is not yet to use it.
    assignments = [each for each in tree.find_all(nodes.Assign) if isinstance(each.target, nodes.Name)]
    variables: set[str] = set()
    for each in assignments:
        if any(_is_day(node, macros, variables) for node in _walk(each.node, is_incremental)):
            variables.add(each.target.name)  # type: ignore[attr-defined]
    assigning = {id(node) for each in assignments for node in _walk(each, is_incremental=True)}
    return any(_is_day(node, macros, variables) for node in _walk(tree, is_incremental) if id(node) not in assigning)


def _is_day(node: nodes.Node, macros: set[str], variables: set[str]) -> bool:
    if isinstance(node, nodes.Call):
        first = node.args[0] if node.args else None
        return _called(node) in macros or (_called(node) == "var" and getattr(first, "value", None) in NAMES)
    if isinstance(node, nodes.Const):
        return bool(run_dates.READ.search(str(node.value)))
    return isinstance(node, nodes.Name) and node.name in variables


def _walk(node: nodes.Node, is_incremental: bool) -> Iterator[nodes.Node]:
    """A whole build skips what only an incremental run renders."""
    yield node
    skipped: tuple[str, ...] = ()
    if isinstance(node, nodes.If | nodes.CondExpr) and not is_incremental:
        if _is_guard(node.test):
            skipped = ("body", "expr1")
        elif isinstance(node.test, nodes.Not) and _is_guard(node.test.node):
            skipped = ("elif_", "else_", "expr2")
    for child in node.iter_child_nodes(exclude=skipped):
        yield from _walk(child, is_incremental)


def _is_guard(test: nodes.Node) -> bool:
    if isinstance(test, nodes.And):
        return _is_guard(test.left) or _is_guard(test.right)
    return isinstance(test, nodes.Call) and _called(test) == "is_incremental"


def _called(call: nodes.Call) -> str | None:
    if isinstance(call.node, nodes.Getattr):
        return call.node.attr
    return call.node.name if isinstance(call.node, nodes.Name) else None
