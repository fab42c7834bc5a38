"""A fit's template, with what its training rows showed."""

from dataclasses import replace

from sepset.data.observed import Observed
from sepset.inference.mixed.inputs import any_entry, needed_rows
from sepset.learning.mixed.result import MixedFit
from sepset.learning.result import Fit
from sepset.model.mixed import MixedModel
from sepset.plates.template import Template, Training, template_of


def fitted_template(fit: Fit | MixedFit) -> Template:
    template = template_of(fit.prior)
    if isinstance(fit, MixedFit) and fit.rows is not None:
        training = _in_rows(fit.prior, fit.rows)
    else:
        training = _without_all_rows(fit, template)
    return replace(template, training=training, point_estimate=fit.diagnostics.point_estimate)


def _in_rows(model: MixedModel, rows: Observed) -> Training:
    needed = needed_rows(model, rows, ())
    present = {name: rows.seen(model.variables[name]) for name in model.modelled}
    seen = frozenset(name for name in present if present[name].any())
    gaps = frozenset(name for name in seen if (any_entry(~present[name]) & needed[name]).any())
    return Training(seen, gaps)


def _without_all_rows(fit: Fit | MixedFit, template: Template) -> Training:
    """What is not known is taken to have gaps, which claims no independence."""
    seen = template.training.seen.difference(fit.latent)
    unsure = frozenset(template.modelled) - seen
    if isinstance(fit, Fit) and fit.rows is not None:
        columns = zip(template.variables, fit.rows.codes.T, strict=True)
        return Training(seen, unsure.union(name for name, codes in columns if (codes < 0).any()))
    return Training(seen, unsure if fit.diagnostics.method == "exact" else unsure | seen)
