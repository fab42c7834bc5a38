"""A first question of each kind, so that no client waits for kernels to load or compile."""

from contextlib import suppress
from typing import Any

from sepset.errors import SepsetError
from sepset.web.batch import Blocks
from sepset.web.questions import MOST_CASES, Batch, Options
from sepset.web.service import Service


def warm(service: Service) -> None:
    """A made-up case may have no answer, which says nothing of the cases to come."""
    case = _inputs(service)
    with suppress(SepsetError):
        first = service.report(case, Options())
        # The best test's likeliest result is a finding that is surely possible.
        for test, outcomes in list(first.outcomes.items())[:1]:
            case[test] = max(outcomes, key=lambda outcome: outcome.probability).value
        blocks = Blocks(service, Batch(cases=[case] * MOST_CASES))
        blocks.results(blocks.pieces[0])
        service.report(case, Options(include=["explanation", "exclusions", "sensitivity"], top=2))
        service.report(case, Options(softened=True))


def _inputs(service: Service) -> dict[str, Any]:
    given = [each for each in service.description.variables if each.kind in ("input", "group")]
    numbers = {column: 1.0 for each in given for column in each.columns}
    return numbers | {each.name: each.states[0] for each in given if each.states}
