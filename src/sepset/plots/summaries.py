"""What a card says of a belief."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from sepset.arrays import Floats
from sepset.diagnosis import Diagnosis
from sepset.inference.arguments import check_count
from sepset.inference.belief import Belief
from sepset.inference.doubt import check_level
from sepset.inference.mixed.belief import ContinuousBelief, DiscreteBelief
from sepset.model.variable import Variable
from sepset.plots.cards import WIDE, Card, Room, Row
from sepset.plots.columns import column_names
from sepset.plots.graphviz import Pair
from sepset.plots.lettering import amount, chance

_DRAWS, _BINS = 4000, 40


def check_options(level: float | None, top: int | None) -> None:
    if level is not None:
        check_level(level)
    if top is not None:
        check_count(top, "`top`")


def card_of(belief: Belief | ContinuousBelief, room: Room, level: float | None, top: int) -> Card:
    title = ", ".join(belief.variables)
    if isinstance(belief, ContinuousBelief):
        return Card(title, _moments(belief, top), room)
    probs, intervals = belief.probs.ravel(), None
    if level is not None and has_doubt(belief):
        intervals = list(belief.credible_interval(level).values())
    rows = _bars(probs, lambda index: _key(belief, index), intervals, top, exclusive=True)
    return Card(title, _spelt_out(rows) if room == WIDE else rows, room)


def differential_card(diagnosis: Diagnosis, level: float | None, top: int) -> Card:
    names, probs = zip(*diagnosis.differential, strict=True)
    exclusive, intervals = diagnosis.hypotheses.exclusive, None
    if level is not None and diagnosis.has_doubt:
        intervals = list(map(diagnosis.credible_interval(level).__getitem__, names))
    rows = _bars(np.array(probs), lambda index: str(names[index]), intervals, top, exclusive)
    title = diagnosis.hypotheses.targets[0] if exclusive else "faults"
    return Card(title, _spelt_out(rows), WIDE)


def with_distribution(card: Card, belief: ContinuousBelief, level: float) -> Card:
    """For a single number: its intervals, and a histogram of all but its far tails."""
    if np.ndim(belief.mean) or belief.sd == 0:
        return card
    ranges = {f"{percent(level)} of outcomes": belief.prediction_interval(level)}
    if has_doubt(belief):
        ranges[f"{percent(level)} for the mean"] = belief.credible_interval(level)
    rows = [
        Row(label, f"{amount(low, high - low)} to {amount(high, high - low)}")
        for label, (low, high) in ranges.items()
    ]
    draws = belief.draws(_DRAWS, seed=0)
    low, high = np.quantile(draws, [0.002, 0.998], method="nearest").tolist()
    if low < high:
        counts = np.histogram(draws, _edges(draws, low, high))[0]
        ends = amount(low, high - low), amount(high, high - low)
        card = replace(card, histogram=(counts / counts.max()).tolist(), ends=ends)
    return replace(card, rows=[*card.rows, *rows])


def has_doubt(belief: Belief | ContinuousBelief) -> bool:
    if isinstance(belief, ContinuousBelief | DiscreteBelief):
        return bool(belief._asked.answerer.model.has_doubt)
    return belief._doubt is not None


def notes_on(cards: Sequence[Card], level: float | None, exact: bool) -> list[str]:
    notes = [] if exact else ["These are not exact."]
    if level is not None and any(row.interval for card in cards for row in card.rows):
        notes.append(f"Whiskers are {percent(level)} credible intervals.")
    return notes


def percent(level: float) -> str:
    return f"{100 * level:.10g}%"


def _bars(
    probs: Floats,
    label: Callable[[int], str],
    intervals: Sequence[Pair] | None,
    top: int,
    exclusive: bool,
) -> list[Row]:
    """The likeliest in their own order, and one row for the rest."""
    ranked = np.argsort(-probs, kind="stable")
    shown, rest = np.split(ranked, [top + (len(probs) == top + 1)])
    alone = np.count_nonzero(probs) == 1
    rows = [
        Row(
            label(index),
            chance(probs.item(index), certain=alone if exclusive else probs[index] == 1),
            probs.item(index),
            None if intervals is None else intervals[index],
        )
        for index in sorted(shown.tolist())
    ]
    if not len(rest):
        return rows
    if exclusive:
        total = float(probs[rest].sum())
        return [*rows, Row(f"({len(rest):,} others)", chance(total), total)]
    return [*rows, Row(f"({len(rest):,} others, the likeliest)", chance(probs.item(rest[0])))]


def _spelt_out(rows: Sequence[Row]) -> list[Row]:
    def remark(row: Row) -> str:
        return " to ".join(chance(end, certain=row.value == "1") for end in row.interval or ())

    return [row._replace(remark=remark(row)) for row in rows]


def _key(belief: Belief, index: int) -> str:
    targets = (belief._targets,) if isinstance(belief._targets, Variable) else belief._targets
    codes = np.unravel_index(index, belief.probs.shape)
    return ", ".join(str(each.states[code]) for each, code in zip(targets, codes, strict=True))


def _moments(belief: ContinuousBelief, top: int) -> list[Row]:
    pairs = list(zip(np.ravel(belief.mean).tolist(), np.ravel(belief.sd).tolist(), strict=True))
    if not np.ndim(belief.mean):
        ((mean, sd),) = pairs
        if sd == 0:
            return [Row("value", amount(mean, sd))]
        return [Row("mean", amount(mean, sd)), Row("sd", f"{sd:.3g}")]
    variables = belief._asked.answerer.model.variables
    labels = [label for name in belief.variables for label in column_names(variables[name])]
    rows = [
        Row(label, amount(mean, sd), remark=f"sd {sd:.3g}")
        for label, (mean, sd) in zip(labels, pairs[:top], strict=False)
    ]
    return rows + [Row(f"({len(pairs) - top:,} more)", "")] * (len(pairs) > top)


def _edges(draws: Floats, low: float, high: float) -> Any:
    """Counts get bins of equally many whole numbers, or some bins would hold one more."""
    if (draws == draws.round()).all():
        step = np.ceil((high - low + 1) / _BINS)
        return np.arange(low, high + step + 1, step) - 0.5
    return np.linspace(low, high, _BINS + 1)
