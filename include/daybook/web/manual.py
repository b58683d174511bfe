"""The project's own docs/, as pages."""

import re
from itertools import pairwise
from pathlib import Path

from markdown_it import MarkdownIt
from markdown_it.token import Token

from daybook.core.site import Site
from daybook.operations.project import template
from daybook.web.pages import TEMPLATES, render_page

MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table")
PICTURES = (".png", ".svg")


def render_contents(site: Site) -> bytes:
    titles = {path.stem: _title(path) for path in _files(site).values() if path.suffix == ".md"}
    return render_page(TEMPLATES / "manual.html", title="Manual", titles=titles, body="")


def render_below(site: Site, name: str) -> bytes | None:
    files = _files(site)
    if name.endswith(PICTURES):
        return files[name].read_bytes() if name in files else None
    path = files.get(f"{name}.md")
    if not path:
        return None
    tokens = MARKDOWN.parse(path.read_text(encoding="utf-8"))
    for token, following in pairwise(tokens):
        if token.type == "heading_open":
            token.attrSet("id", anchor(following.content))
        for link in following.children or ():
            _point_at_page(link)
    body = MARKDOWN.renderer.render(tokens, MARKDOWN.options, {})
    return render_page(TEMPLATES / "manual.html", title=_title(path), titles={}, body=body)


def anchor(heading: str) -> str:
    """As GitHub makes it."""
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


def _files(site: Site) -> dict[str, Path]:
    """The project's pages, and Daybook's own where it lacks them."""
    folders = (template.root(), site.settings.home)
    return {path.name: path for folder in folders for path in sorted(folder.glob("docs/*"))}


def _title(path: Path) -> str:
    return path.read_text(encoding="utf-8").partition("\n")[0].lstrip("# ")


def _point_at_page(link: Token) -> None:
    if link.type == "link_open":
        link.attrSet("href", re.sub(r"^([\w-]+)\.md", r"\1", str(link.attrGet("href"))))
