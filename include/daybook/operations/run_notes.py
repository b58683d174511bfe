"""A run's note in Airflow: first what a person has typed, then what Daybook has to say."""

from textwrap import indent

LENGTH = 1000
RULE = "\n\n---\n\n"
HEADING = "**Daybook:** "


def own_part(note: str | None) -> str:
    return (note or "").partition(HEADING)[2].strip()


def with_own_part(note: str | None, own: str) -> str:
    """Where Airflow has no room for both, Daybook's part is cut."""
    typed = (note or "").partition(HEADING)[0].removesuffix(RULE)
    start = typed + RULE + HEADING if typed else HEADING
    return (start + own)[:LENGTH] if own and len(start) < LENGTH else typed


def saying(headline: str, text: str) -> str:
    """The text is set as code, so that nothing in it counts as Markdown."""
    return f"{headline}\n\n{indent(text, '    ')}"
