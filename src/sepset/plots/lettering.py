"""Names and numbers as a picture shows them."""

import math
import unicodedata

# In ems of DejaVu Sans. Most other fonts are narrower, so text fits where that one is missing.
_WIDTHS = {
    **dict.fromkeys(" .,:;'|ijlIJ/\\", 0.32),
    **dict.fromkeys("frt()[]-!", 0.41),
    **dict.fromkeys("_cksvxyzL", 0.56),
    **dict.fromkeys("<>=+#&~^≤±", 0.84),
    **dict.fromkeys("mwMW@%…", 1.0),
}
_JOINERS = "\u200c\u200d"  # Persian and Indic words need them.
_LONGEST = 400


def legible(name: object) -> str:
    """With escapes in place of control characters, which XML cannot hold and nobody could see."""
    marks = str(name)
    return "".join(m if m.isprintable() or m in _JOINERS else ascii(m)[1:-1] for m in marks)


def ems(text: str) -> float:
    """An estimate of the width, since an SVG's font is the viewer's choice."""
    return sum(_WIDTHS.get(mark) or _ems_by_kind(mark) for mark in text)


def shortened(text: str, most: float) -> str:
    """To a width in ems, losing its middle: names that start alike often differ at the end."""
    if len(text) <= _LONGEST and ems(text) <= most:
        return text
    kept = min(len(text) - 1, _LONGEST, int(4 * most))
    while ems(short := f"{text[: kept - kept // 3]}…{text[len(text) - kept // 3 :]}") > most:
        kept -= 1
    return short


def chance(probability: float, certain: bool = False) -> str:
    """Only what is ruled out shows as 0, and only what is `certain` as 1."""
    if probability >= 0.9995:
        return "1" if certain else ">0.999"
    if probability >= 0.01:
        return f"{probability:.3f}"
    if probability >= 0.001:
        return f"{probability:.4f}"
    return f"{probability:.1e}" if probability else "0"


def amount(value: float, spread: float) -> str:
    """To three digits of its spread, so that a narrow range far from 0 keeps its ends apart."""
    if not 0 < spread < math.inf or not math.isfinite(value):
        return f"{value:.10g}"
    places = 2 - math.floor(math.log10(spread))
    return f"{round(value, places):z.15g}"


def _ems_by_kind(mark: str) -> float:
    if mark.isascii():
        return 0.72 if mark.isupper() else 0.64
    if unicodedata.east_asian_width(mark) in "WF":
        return 1.05
    return 0.0 if unicodedata.combining(mark) else 0.85 if mark.isupper() else 0.72
