"""A first question of each kind, so that no client waits for kernels to load or compile."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from sepset.errors import SepsetError
from sepset.web.batch import Blocks
from sepset.web.questions import MOST_CASES, Batch, Options
from sepset.web.service import Service


def warm(service: Service) -> None:
    case, variables = _inputs(service), service.description.variables
    faults: Any = {each.name: each.states[0] for each in variables if each.kind == "discrete"}
    steps: list[Callable[[], object]] = [
        partial(service.layout, {each.name: (1, 1) for each in variables[:20]}),
        partial(service.report, _inputs(service), Options(target=dict([*faults.items()][:2]))),
        partial(_add_finding, service, case),
        partial(service.report, case, Options(softened=True)),
        partial(service.report, case, Options(include=["explanation", "sensitivity"], top=2)),
        partial(_predict, service, case),
    ]
    for step in steps:
        # A made-up case may have no answer, which says nothing of the cases to come.
        with suppress(SepsetError):
            step()


def _add_finding(service: Service, case: dict[str, Any]) -> None:
    """The best test's likeliest result, which is surely possible."""
    for test, outcomes in service.report(case, Options(outcomes=1)).outcomes.items():
        case[test] = max(outcomes, key=lambda outcome: outcome.probability).value


def _predict(service: Service, case: dict[str, Any]) -> None:
    blocks = Blocks(service, Batch(cases=[case] * MOST_CASES))
    blocks.results(blocks.pieces[0])


def _inputs(service: Service) -> dict[str, Any]:
    given = [each for each in service.description.variables if each.kind in ("input", "group")]
    numbers = {column: 1.0 for each in given for column in each.columns}
    return numbers | {each.name: each.states[0] for each in given if each.states}
