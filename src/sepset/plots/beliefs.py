"""Pictures of answers: a belief, every variable's belief, or a differential."""

from collections.abc import Sequence
from typing import Any

from sepset.diagnosis import Diagnosis
from sepset.errors import DataError
from sepset.inference.belief import Belief, Marginals
from sepset.inference.mixed.belief import ContinuousBelief, MixedMarginals
from sepset.plots import summaries
from sepset.plots.cards import NARROW, WIDE, Card
from sepset.plots.lettering import legible
from sepset.plots.picture import Picture, on_paper
from sepset.plots.placement import in_rows
from sepset.plots.shapes import Shape

TOP_ALONE, TOP_AMONG_MANY = 15, 5

_GAP, _PAGE, _MOST_RANKED = 8.0, 900.0, 10**6


def belief(answer: Any, *, level: float | None = 0.9, top: int | None = None) -> Picture:
    """What `query`, `marginals` or `diagnose` returns, as bars.

    A fitted model's bars have credible intervals at `level`, unless that is None. Only the `top`
    likeliest states get a bar of their own: by default 15, or 5 for each of many variables.
    """
    summaries.check_options(level, top)
    if isinstance(answer, Marginals | MixedMarginals):
        top = top or TOP_AMONG_MANY
        cards = [summaries.card_of(each, NARROW, level, top) for each in answer.values()]
    elif isinstance(answer, Diagnosis):
        cards = [summaries.differential_card(answer, level, top or TOP_ALONE)]
    elif isinstance(answer, Belief | ContinuousBelief):
        cards = [summaries.card_of(answer, WIDE, level, top or TOP_ALONE)]
        if isinstance(answer, ContinuousBelief) and level is not None:
            cards = [summaries.with_distribution(cards[0], answer, level)]
    else:
        kind = type(answer).__name__
        raise DataError(f"this draws what `query`, `marginals` or `diagnose` returns, not {kind}")
    notes = summaries.notes_on(cards, level, answer.exact)
    if (record := getattr(answer, "approximation", None)) and not record.converged:
        notes.append("They have NOT CONVERGED.")
    return _in_rows(cards, notes)


def quick_picture(answer: Any, most_variables: int) -> Picture | None:
    """Of the numbers that the answer holds already, unless there are very many."""
    if isinstance(answer, Marginals | MixedMarginals) and len(answer) > most_variables:
        return None
    if isinstance(answer, Belief) and len(answer) > _MOST_RANKED:
        return None
    return belief(answer, level=None)


def _in_rows(cards: Sequence[Card], notes: Sequence[str]) -> Picture:
    sizes = dict(enumerate(card.size for card in cards))
    centres = in_rows(sizes, max(_PAGE, 130 * len(cards) ** 0.5), _GAP)
    shapes: list[Shape] = []
    width = height = _GAP
    for card, (x, y) in zip(cards, centres.values(), strict=True):
        shapes += card.shapes((x + _GAP, y + _GAP))
        width = max(width, x + card.size[0] / 2 + 2 * _GAP)
        height = max(height, y + card.size[1] / 2 + 2 * _GAP)
    about = legible(cards[0].title) if len(cards) == 1 else f"{len(cards):,} variables"
    return on_paper(shapes, width, height, f"belief about {about}", notes)
