"""A graph for a plain table."""

from typing import Any, Unpack

from sepset.arrays import Seed
from sepset.cluster import spread
from sepset.learning.structure.found import Candidate, Columns, Structure
from sepset.learning.structure.knowledge import Knowledge
from sepset.learning.structure.rows import Rows, Survey, TableOptions, read_rows
from sepset.progress import reported
from sepset.structure.request import Request, ScoreChoice


def search(
    data: Any,
    method: str | None = None,
    score: ScoreChoice | None = None,
    seed: Seed = None,
    *,
    target: str | None = None,
    knowledge: Knowledge | None = None,
    alpha: float | None = None,
    progress: bool | None = None,
    **reading: Unpack[TableOptions],
) -> Structure:
    """The graph that `method` finds for a table, which may have gaps.

    `method` is "order", "tabu", "hill-climbing", "chow-liu" or "pc", or for a `target` "naive",
    "tan" or "regression". By default it is "order", or the one that best predicts the `target` in
    cross-validation. `score` is "bic", "bdeu" or an `sp.BDeu`; `alpha` is for "pc". With no `score`
    and few rows, edges must also pass a test. A long search shows its progress on a terminal,
    unless `progress` says otherwise.
    """
    request = Request.of(method, score, seed, target, knowledge, alpha)
    return searched(read_rows(data, request.names, **reading), request, progress)


def columns(data: Any, **reading: Unpack[TableOptions]) -> Columns:
    """How `search` and `sp.learn` would read each column."""
    return Columns(Survey.of(spread(data), (), **reading).variables)


def searched(rows: Rows, request: Request, progress: bool | None) -> Structure:
    method, candidates = chosen_method(rows, request, progress)
    finder = request.finder(rows, method)
    with reported("searching for a graph", progress) as report:
        flags, score = finder.find(rows, request.random(), report)
    read = Columns(rows.variables[name] for name in rows.nodes)
    fixed = rows.edges(finder.fixed(flags))
    return Structure(rows.graph(flags), method, score, read, candidates, fixed)


def chosen_method(
    rows: Rows, request: Request, progress: bool | None
) -> tuple[str, tuple[Candidate, ...]]:
    if request.method is not None or request.target is None:
        return request.method or "order", ()
    from sepset.structure.choice import ranked_methods

    with reported("cross-validating", progress) as report:
        candidates = ranked_methods(rows, request, report)
    return candidates[0].method, candidates
