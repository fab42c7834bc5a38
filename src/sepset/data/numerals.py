"""Numbers as people write them, with decimal commas and thousands marks."""

import re

from sepset.model.spelling import as_number, folded, may_be_thousands

# Patterns that both Python and Arrow can match. `g` groups the thousands and `d` is the decimal.
_GROUPED = r"[-+]?[1-9]\d{{0,2}}(?:[{g}]\d{{3}})+(?:[{d}]\d*)?"
_FRACTION = r"[-+]?(?:\d+[{d}]\d*|[{d}]\d+)(?:[eE][-+]?\d+)?"
EITHER = r"[-+]?[1-9]\d{0,2}[.,]\d{3}"
"""One mark and three digits: a fraction, or a thousand times as much."""
AS_THOUSANDS = {".": _GROUPED.format(g=".", d=","), ",": _GROUPED.format(g=",", d=".")}
AS_DECIMAL = {mark: _FRACTION.format(d=mark) for mark in ".,"}

_SPACED = re.compile(_GROUPED.format(g=" '\u2019", d=".,"))
_GROUPED_BY = {mark: re.compile(pattern) for mark, pattern in AS_THOUSANDS.items()}
_DECIMAL_COMMA = re.compile(r"[-+]?\d*,\d+(e[-+]?\d+)?")


def is_numeral(text: str) -> bool:
    return bool(readings(text))


def readings(text: str) -> list[float]:
    """The number that a text stands for, if any; or two, the fraction first."""
    text = folded(text).replace("\u2212", "-")
    if may_be_thousands(text):
        return [float(text.replace(",", ".")), float(text.replace(",", "").replace(".", ""))]
    if _SPACED.fullmatch(text):
        text = re.sub("[ '\u2019]", "", text).replace(",", ".")
    elif _DECIMAL_COMMA.fullmatch(text):
        text = text.replace(",", ".")
    elif mark := next((m for m, grouped in _GROUPED_BY.items() if grouped.fullmatch(text)), None):
        text = text.replace(mark, "").replace(",", ".")
    if (number := as_number(text)) is None:
        return []
    return [float(number if text.isalpha() else text)]
