"""What finance writes around a number: its currency, and its sign."""

import json
import re
import unicodedata

import pyarrow as pa
import pyarrow.compute as pc

from daybook.extract.text.texts import SURE_POINT, BadValue, refuse_any

PLAIN = rf"^[+-]?[\d.,{SURE_POINT}]*\d$"
# The dot of "Rs.100" belongs to the currency.
PARTS = rf"^(?P<before>(?:\pL\.|[^\d.,{SURE_POINT}])*)(?P<digits>(?:[.,]?\d(?:.*\d)?[.,]?)?)(?P<after>\D*)$"
MINUS = "-\N{MINUS SIGN}\N{EN DASH}\N{EM DASH}\N{NON-BREAKING HYPHEN}\N{HYPHEN}▲△"
# In 12,- the dash stands for no cents.
NO_CENTS = rf"(\d[.,])[{MINUS}]{{1,2}}(\D*)$"
# As in US$ and R$. In K€ or M$ the letters multiply the amount.
COUNTRY = re.compile(r"(?!(K|M|MM|MN|MIO|MRD|T|B|BN)$)[A-Z]{0,3}")
SIDES = re.compile(r"(?<![a-z])(cr|dr|db)\b\.?", re.IGNORECASE)
# Currencies whose usual mark is neither a symbol nor their code.
WORDS = re.compile("kr|rs?|rm|rp|zł|kč|ft|lei|s?fr|tl|ksh|грн|лв|円|元|원|\u0440\u0443\u0431", re.IGNORECASE)
NO_NUMBER = "is not a number"
CURRENCIES = b"currencies"


def as_signed_digits(name: str, values: pa.Array, negative: str | None) -> tuple[pa.Array, str | None]:
    """Each value with no more than a minus before its digits, and their currency. `negative` is CR or DR, if used."""
    if pc.all(pc.match_substring_regex(values, PLAIN), min_count=0).as_py():
        return values, None
    parts = pc.extract_regex(pc.replace_substring_regex(values, NO_CENTS, r"\1\2"), PARTS)
    refuse_any(name, values, pc.and_(values.is_valid(), parts.is_null()), NO_NUMBER)
    before, digits, after = parts.flatten()
    # Few values differ in what surrounds their digits, so each such frame is read once.
    frames = pc.dictionary_encode(
        pc.binary_join_element_wise(before, pc.if_else(pc.equal(digits, ""), "", "0"), after, "")
    )
    signs = []
    currency = None
    for place, frame in enumerate(frames.dictionary.to_pylist()):
        try:
            sign, found = _read_frame(frame, negative)
            if found and (currency := currency or found) != found:
                raise ValueError(
                    f"is in {found}, and earlier rows are in {currency}. Put the currency in its own column"
                )
        except ValueError as error:
            raise BadValue(name, values, pc.index(frames.indices, place).as_py(), str(error)) from None
        signs.append(sign)
    return pc.binary_join_element_wise(pa.array(signs, pa.string()).take(frames.indices), digits, ""), currency


def with_currencies(table: pa.Table, currencies: dict[str, str | None]) -> pa.Table:
    """Note each column's currency, where the values named one."""
    named = {name: currency for name, currency in currencies.items() if currency}
    return table.replace_schema_metadata({CURRENCIES: json.dumps(named)})


def currencies_of(table: pa.Table) -> dict[str, str]:
    return dict(json.loads((table.schema.metadata or {}).get(CURRENCIES, "{}")))


def has_currency(values: pa.Array) -> bool:
    return bool(pc.any(pc.match_substring_regex(values, r"\p{Sc}|\pL\pL")).as_py())


def _read_frame(frame: str, negative: str | None) -> tuple[str, str]:
    """What goes before the digits, for which the frame has a 0, and the currency. A dash alone is zero."""
    text = unicodedata.normalize("NFKC", frame)
    sides = [side.upper().replace("DB", "DR") for side in SIDES.findall(text)]
    if sides and not negative:
        raise ValueError("is a credit or a debit. Set `negative` to CR or DR")
    text = re.sub(f"[{MINUS}]", "-", SIDES.sub("", text))
    signs = re.sub(r"[^-+()<>0]", "", text)
    currency = re.sub(r"[-+()<>0\s.\u200e\u200f]", "", text)
    if currency and not _is_currency(currency):
        raise ValueError(NO_NUMBER)
    if sides:
        if signs != "0" or len(sides) > 1:
            raise ValueError("has two signs")
        return "-" if sides == [negative] else "", currency
    meanings = {"0": "", "+0": "", "0+": "", "-0": "-", "0-": "-", "(0)": "-", "<0>": "-", "-": "0", "--": "0"}
    if signs not in meanings:
        raise ValueError(NO_NUMBER)
    return meanings[signs], currency


def _is_currency(text: str) -> bool:
    from babel.numbers import is_currency

    has_symbol = unicodedata.category(text[-1]) == "Sc" and COUNTRY.fullmatch(text[:-1])
    return bool(has_symbol or WORDS.fullmatch(text) or is_currency(text))
