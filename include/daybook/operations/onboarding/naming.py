"""What a column's name says of it, and names that need no quotes."""

import re
import unicodedata
from collections.abc import Collection


def words(*alternatives: str) -> re.Pattern[str]:
    return re.compile(rf"(^|_)({'|'.join(alternatives)})(s|\d+)?(_|$)")


SECRET = words(
    r"\w*pass(word|wd|phrase|code)\w*",
    "pass",
    "pwd",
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
CREATED = re.compile(r"creat|insert|added|placed|(^|_)(ctime|crt)(_|$)")
UPDATED = re.compile(r"updat|modif|chang|edit|touch|(^|_)(mtime|upd)(_|$)")


def snake(name: str) -> str:
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    spaced = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", plain)
    return re.sub(r"[^a-z0-9]+", "_", spaced.lower()).strip("_")


def unique_name(name: str, taken: Collection[str], length: int) -> str:
    """A name that needs no quotes, bar reserved words, and is not taken."""
    base = re.sub(r"^(?![a-z])", "n", snake(name))
    candidate = base[:length]
    number = 1
    while candidate in taken:
        number += 1
        suffix = f"_{number}"
        candidate = base[: length - len(suffix)] + suffix
    return candidate
