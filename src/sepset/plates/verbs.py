"""The verbs about plates, which Bayesian networks and their posteriors share."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import replace

from sepset.plates.formula import Predictive, predictive_formula
from sepset.plates.template import Template, Training
from sepset.plates.unrolling import RowGroups, UnrolledGraph, unrolled


class PlateVerbs(ABC):
    @property
    @abstractmethod
    def _template(self) -> Template: ...

    def unrolled(
        self, train: int = 2, test: int = 2, *, groups: RowGroups | None = None
    ) -> UnrolledGraph:
        """The graph over this many training rows and test rows, for questions of independence.

        `groups` maps a grouping column to a label for each training row and then each test row.
        Without it, what is `per` that column stays one node, which holds every group's value.
        """
        return unrolled(self._template, train, test, groups)

    def formula(
        self,
        target: str | Iterable[str] | None = None,
        given: str | Iterable[str] = (),
        *,
        trained_on: str | Iterable[str] | None = None,
        new_groups: str | Iterable[str] = (),
    ) -> Predictive:
        """The posterior predictive of `target`, as `text` and `latex()`.

        The new row has its inputs and `given`, and an unseen label in the columns `new_groups`.
        Every training row has the variables `trained_on`: by default those that are not latent,
        or what a posterior was fitted to.
        """
        template = self._template
        if trained_on is not None:
            seen = frozenset(template.variables.selected(trained_on)) & set(template.modelled)
            template = replace(template, training=Training(seen))
        return predictive_formula(template, target, given, new_groups)
