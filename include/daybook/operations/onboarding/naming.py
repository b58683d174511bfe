"""What a column's name says of it, and names that need no quotes."""

import re
import unicodedata
from collections.abc import Collection, Iterable

from text_unidecode import unidecode


def words(*alternatives: str) -> re.Pattern[str]:
    return re.compile(rf"(^|_)({'|'.join(alternatives)})(s|\d+)?(_|$)")


SECRET = words(
    r"\w*pass(word|wd|wort|phrase|code)\w*",
    "pass",
    "pwd",
    "parol",
    "contrasena",
    "mot_de_passe",
    "senha",
    "mi_ma",
    "pasuwa_?do",
    r"\w*secret",
    r"\w*token",
    "(api|access|private|signing|encryption|session)_?key",
    "salt",
    "cvv",
    "cvc",
    "pin",
    "t?otp",
    "credential",
    "card_(number|no)",
    "recovery_code",
)
PERSONAL = words(
    "e_?mail",
    "(tele)?phone",
    "mobile",
    "(first|last|full|middle|sur|given|family|user|nick|display|contact|customer)_?name",
    "address",
    "street",
    "post(al)?_?code",
    "zip(_?code)?",
    r"birth\w*",
    "dob",
    "ssn",
    "passport",
    "ip(_addr)?",
    "iban",
    "(tax|national)_id",
)
PEOPLE = words("user", "customer", "client", "person", "people", "employee", "member", "contact", "patient", "staff")
_WHEN = "(at|on|date|time|ts|dt)?"
CREATED = words(f"(date)?(creat(e|ed|ion)|insert(ed)?|added|placed){_WHEN}", "ctime", "crt")
UPDATED = words(
    f"(date|last)?(update|updated|modif(y|ied|ication)|changed?|edit(ed)?|touched|write){_WHEN}", "mtime", "upd"
)
# A time that is about a row, and does not say when it came.
NO_EVENT = words(
    r"due|expir\w*|valid|until|end|ends|to|from|start|deadline|birth\w*|dob|delet\w*|next|last|plan\w*|sched\w*"
)


def snake(name: str) -> str:
    """In small Latin letters."""
    spaced = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", unidecode(name).replace("'", ""))
    return re.sub(r"[^a-z0-9]+", "_", spaced.replace("%", "_pct_").lower()).strip("_")


def unique_name(name: str, taken: Collection[str], length: int) -> str:
    """A name that needs no quotes, bar reserved words, and is not taken."""
    return _numbered(re.sub(r"^(?![a-z])", "n", snake(name)), taken, length)


def plain_names(names: Iterable[str], length: int, keeps_scripts: bool = False) -> dict[str, str]:
    """For each name, one that needs no quotes. One that needs none already keeps it, whatever others come to."""

    def plain(name: str, taken: Collection[str]) -> str:
        if keeps_scripts and _is_in_another_script(name):
            return _numbered(re.sub(r"^(?=\d)", "n", re.sub(r"\W+", "_", name.lower()).strip("_")), taken, length)
        return unique_name(name, taken, length)

    listed = list(names)
    given = {name: name for name in listed if plain(name, ()) == name}
    for name in listed:
        if name not in given:
            given[name] = plain(name, given.values())
    return {name: given[name] for name in listed}


def _is_in_another_script(name: str) -> bool:
    return any(each.isalpha() and not unicodedata.name(each, "").startswith("LATIN") for each in name)


def _numbered(base: str, taken: Collection[str], length: int) -> str:
    """Postgres counts a name's length in bytes."""
    suffix = ""
    while (name := base.encode()[: length - len(suffix)].decode(errors="ignore") + suffix) in taken:
        suffix = f"_{int(suffix[1:] or 1) + 1}"
    return name
