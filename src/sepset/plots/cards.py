"""A variable's box: its name, and a row for each state or summary."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from sepset.plots.graphviz import Pair
from sepset.plots.lettering import ems, legible, shortened
from sepset.plots.shapes import FAINT, INK, LINE, PAPER, Line, Rect, Shape, Text

Mark = Literal["", "given", "soft", "forced", "input", "parameter"]

_TITLE, _BODY, _TAG = 12.0, 10.5, 9.0
_HEAD, _STEP, _THICK, _PAD, _CHART = 22.0, 15.0, 9.0, 6.0, 64.0
_TRACK = "#eef1f5"
_COLOURS: dict[Mark, tuple[str, str]] = {  # The heading's, and the bars'.
    "": ("#dfe9f6", "#6fa3dc"),
    "given": ("#ffd58a", "#e59a1c"),
    "soft": ("#ffedc7", "#e59a1c"),
    "forced": ("#f5bdd0", "#d4638c"),
    "input": ("#e6e8eb", LINE),
    "parameter": ("#dcefdc", LINE),
}


class Row(NamedTuple):
    label: str
    value: str
    share: float | None = None
    """The length of its bar, from 0 to 1."""
    interval: Pair | None = None
    remark: str = ""


class Room(NamedTuple):
    """In pixels."""

    bar: float
    words: float
    """The most for a label. A title may take twice as much."""


NARROW, WIDE = Room(48, 100), Room(220, 340)


@dataclass(frozen=True)
class Card:
    title: str
    rows: Sequence[Row] = ()
    room: Room = NARROW
    mark: Mark = ""
    histogram: Sequence[float] = ()
    """Heights from 0 to 1. `ends` names its two sides."""
    ends: tuple[str, str] = ("", "")

    @cached_property
    def size(self) -> Pair:
        head = _width(self._fitted(self.title, _TITLE, 2), _TITLE) + self._tag_width
        body = sum(self._columns) - _PAD
        height = _HEAD + (len(self.rows) * _STEP + _PAD if self.rows else 0)
        if self.histogram:
            body = max(body, self.room.bar, _width("    ".join(self.ends), _TAG))
            height += _CHART + _STEP + _PAD
        return max(head, body, _HEAD) + 2 * _PAD, height

    def shapes(self, centre: Pair) -> Iterator[Shape]:
        width, height = self.size
        left, top = centre[0] - width / 2, centre[1] - height / 2
        yield Rect(left, top, width, height, PAPER)
        yield Rect(left, top, width, _HEAD, _COLOURS[self.mark][0])
        title = self._text(centre[0] - self._tag_width / 2, top + 15, self.title, _TITLE, 2)
        yield title._replace(anchor="middle")
        if self.mark:
            yield Text(left + width - _PAD, top + 15, self.mark, _TAG, FAINT, "end")
        below = top + _HEAD + _PAD / 2
        for index, row in enumerate(self.rows):
            yield from self._row(row, left + _PAD, below + (index + 0.5) * _STEP)
        if self.histogram:
            yield from self._chart(left + _PAD, top + height - _STEP - _PAD / 2)
        yield Rect(left, top, width, height, "none", LINE)

    @property
    def _tag_width(self) -> float:
        return _width(self.mark, _TAG) + 2 * _PAD if self.mark else 0.0

    @cached_property
    def _columns(self) -> list[float]:
        """The widths of the labels, bars, values and remarks, each with a gap after it."""
        cells = [
            (
                _width(self._fitted(row.label, _BODY), _BODY),
                0 if row.share is None else self.room.bar,
                _width(self._fitted(row.value, _BODY, 2), _BODY),
                _width(row.remark, _BODY),
            )
            for row in self.rows
        ]
        return [max(column) and max(column) + _PAD for column in zip(*cells, strict=True)]

    def _row(self, row: Row, left: float, middle: float) -> Iterator[Shape]:
        labels, _, values, remarks = self._columns
        right, baseline = left + self.size[0] - 2 * _PAD, middle + 0.36 * _BODY
        yield self._text(left, baseline, row.label, _BODY)
        yield self._text(right - remarks, baseline, row.value, _BODY, 2)._replace(anchor="end")
        if row.remark:
            yield Text(right, baseline, row.remark, _BODY, FAINT, "end")
        if row.share is None:
            return
        start, top = left + labels, middle - _THICK / 2
        length = right - remarks - values - start
        yield Rect(start, top, length, _THICK, _TRACK)
        if row.share:  # However small, it stays visible.
            yield Rect(start, top, max(row.share * length, 0.6), _THICK, _COLOURS[self.mark][1])
        if row.interval:
            low, high = (start + end * length for end in row.interval)
            ticks = [(x, middle + rise) for x in (low, high) for rise in (0, -2.5, 2.5, 0)]
            yield Line(ticks, INK)

    def _chart(self, left: float, floor: float) -> Iterator[Shape]:
        width = self.size[0] - 2 * _PAD
        step, colour = width / len(self.histogram), _COLOURS[self.mark][1]
        for index, share in enumerate(self.histogram):
            yield Rect(
                left + index * step, floor - share * _CHART, step - 1, share * _CHART, colour
            )
        yield Line([(left, floor), (left + width, floor)], LINE)
        yield Text(left, floor + 12, self.ends[0], _TAG, FAINT)
        yield Text(left + width, floor + 12, self.ends[1], _TAG, FAINT, "end")

    def _fitted(self, words: str, size: float, times: int = 1) -> str:
        return shortened(legible(words), times * self.room.words / size)

    def _text(self, x: float, baseline: float, words: str, size: float, times: int = 1) -> Text:
        shown, whole = self._fitted(words, size, times), legible(words)
        return Text(x, baseline, shown, size, whole="" if shown == whole else whole)


def _width(words: str, size: float) -> float:
    return ems(words) * size
