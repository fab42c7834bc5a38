import math
import tracemalloc

import numpy as np
import pytest
from enumeration import log_sum, models
from hypothesis import given as for_all
from hypothesis import settings
from lattices import pigeonhole, potts
from public_data import DATA

import sepset as sp
from sepset.engine.approximate.field import field_for
from sepset.engine.buckets.orders import min_fill
from sepset.engine.buckets.plan import Budget, plan_for
from sepset.engine.buckets.totals import bounded_total
from sepset.engine.buckets.upper import MiniBuckets
from sepset.engine.buckets.walk import draw
from sepset.engine.factors import WANTED

PROBLEMS = sorted(path.name.split(".")[0] for path in DATA.glob("uai/*.uai.PR")) or ["none"]
BOUNDED = {"method": "mini-bucket", "seed": 0}


def field_of(model, given=None):
    exact = model._exact
    return field_for(exact.factors, exact.question(given or {}, slice(None), WANTED))[1]


def capped(model, largest_table, seconds, given=None, seed=0):
    budget = Budget(seconds, 1e9, largest_table)
    return bounded_total(field_of(model, given), budget, np.random.default_rng(seed))


@settings(max_examples=250)
@for_all(models())
def test_the_bounds_hold_the_enumerated_total(case):
    given = case.evidence(share=0.15)
    truth, field = log_sum(case.log_weights(given)), field_of(case.model, given)
    if field is None or not len(field.variables):
        assert (field.log_constant if field else -math.inf) == pytest.approx(truth)
        return
    found = capped(case.model, case.random.choice([1, 1, 16]), 0.001, given)
    assert found.lower <= truth <= found.upper
    assert found.lower <= found.estimate <= found.upper


@settings(max_examples=40)
@for_all(models())
def test_a_small_model_is_answered_exactly(case):
    given = case.evidence()
    truth = log_sum(case.log_weights(given)) - log_sum(case.log_weights())
    found = case.model.log_prob(given, **BOUNDED)
    assert found == pytest.approx(truth, abs=1e-9)
    assert found.bounds == pytest.approx((truth, truth), abs=1e-7)
    assert not found.exact
    if truth > -math.inf:
        for name, belief in case.model.marginals(given, **BOUNDED).items():
            assert belief.probs == pytest.approx(case.posterior([name], given), abs=1e-9)


@pytest.mark.parametrize("zeros", [0.0, 0.2])
@pytest.mark.parametrize("strength", [1, 20, 300])
def test_the_bounds_hold_on_grids(strength, zeros):
    for seed in range(4):
        model = potts(6, 2 + seed, strength, seed, zeros)
        found = capped(model, 30, 0.01)
        assert found.lower <= model.log_partition() <= found.upper
        assert zeros or (found.splits and found.lower > -math.inf)


@pytest.mark.parametrize("name", PROBLEMS)
def test_the_bounds_hold_published_totals(data, name):
    stem = data / "uai" / f"{name}.uai"
    model = sp.load(f"{stem}.gz")
    found = capped(model, 256, 0.05, sp.load_evidence(f"{stem}.evid", model))
    published = float(stem.with_suffix(".uai.PR").read_text().split()[1]) * math.log(10)
    rounding = 1e-5 * abs(published)  # Six digits are published.
    assert -math.inf < found.lower <= published + rounding
    assert published - rounding <= found.upper


def test_tightening_lowers_the_bound_and_no_weight_passes_it():
    model = potts(8, 3, 2.0, seed=0, zeros=0.05)
    field, truth = field_of(model), model.log_partition()
    order = min_fill(field, np.zeros(len(field.variables), bool)).variables
    buckets = MiniBuckets(field, plan_for(field, order, 27), np.ones(len(order)))
    first = buckets.upper
    buckets.tighten(1e8)
    assert 0 < buckets.upper - truth < 0.8 * (first - truth)
    draws = draw(buckets, 500, np.random.default_rng(0))
    assert draws.log_ratios.max() <= 1e-9
    states = (field.places[field.state_start[:-1] + draws.states[:, 0]] % 3).tolist()
    weight = model.log_partition(dict(zip(model.variables, states, strict=True)))
    assert buckets.upper + draws.log_ratios[0] + draws.log_chances[0] == pytest.approx(weight)


def test_larger_tables_give_closer_bounds():
    model = potts(10, 2, 2.0, seed=0)
    narrow, wide = (capped(model, entries, 0.05) for entries in (4, 256))
    assert narrow.largest_table == 4
    assert narrow.lower < wide.lower < wide.upper < narrow.upper


def test_standard_errors_are_the_size_of_the_errors():
    model = potts(5, 3, 1.0, seed=0, zeros=0.05)
    field, truth = field_of(model), model.log_partition()
    probs = np.concatenate([belief.probs for belief in model.marginals().values()])[field.places]
    runs = [capped(model, 9, 0.015, seed=seed) for seed in range(25)]
    totals = [(run.estimate - truth) / run.standard_error for run in runs]
    marginals = [((run.marginals - probs) / run.errors)[probs > 0.05] for run in runs]
    assert 0.6 < np.sqrt(np.mean(np.square(totals))) < 1.5
    assert 0.85 < np.sqrt(np.mean(np.square(marginals))) < 1.15
    assert np.abs(runs[0].beliefs - probs).mean() < 0.05


def test_a_state_that_no_draw_meets_has_an_error():
    model, given = potts(12, 2, 0.3, seed=0), {"v0": sp.Likelihood({0: 1, 1: 1e-7})}
    belief = model.query("v0", given, seconds=0.02, **BOUNDED)
    assert belief[1] < 1e-300
    assert model.query("v0", given)[1] < belief.errors[1] < 0.01


def test_a_markov_networks_probability_bounds_both_totals():
    model, given = potts(12, 2, 0.5, seed=0), {"v0": 1, "v77": 0}
    found = model.log_prob(given, seconds=0.1, **BOUNDED)
    truth, (low, high) = model.log_prob(given), found.bounds
    assert low < truth < high <= 0
    assert found == pytest.approx(truth, abs=4 * found.error)
    assert found.approximation.method == "mini-bucket"
    with sp.limits(threads=1):
        assert model.log_prob(given, seconds=0.1, **BOUNDED) == found


def test_large_likelihoods_take_a_log_probability_above_zero():
    model, given = potts(4, 2, 1.0, seed=0), {"v0": sp.Likelihood({0: 50, 1: 20})}
    found = model.log_prob(given, **BOUNDED)
    assert (found, *found.bounds) == pytest.approx([model.log_prob(given)] * 3)


def test_a_hub_goes_last_where_min_fill_is_not_afforded():
    names = [f"v{i}" for i in range(5000)]
    spokes = sp.Factor.many([("v0", name) for name in names[1:]], [[1, 2], [2, 1]])
    found = capped(sp.MarkovNetwork(dict.fromkeys(names, (0, 1)), spokes), math.inf, 0.02)
    assert (found.lower, found.upper) == pytest.approx([math.log(2) + 4999 * math.log(3)] * 2)


def test_few_effective_draws_are_reported():
    model = potts(40, 2, 4.0, seed=0)  # Min-fill gives up on it.
    with pytest.warns(sp.NotConverged, match="mini-bucket"):
        found = model.log_partition(seconds=0.1, **BOUNDED)
    low, high = found.bounds
    assert -math.inf < low <= found < high
    assert found.error >= (high - low) / 2


def test_a_mode_that_the_draws_miss_is_not_passed_over(data):
    """Hundreds of effective draws agree here, on a total that is 3,000 times too small."""
    model = sp.load(data / "uai" / "Grids_13.uai.gz")
    found = capped(model, 1024, 0.3)
    assert not found.trusted
    assert found.estimate == pytest.approx(767.5, abs=1)


def test_the_tables_keep_to_the_memory_budget():
    field = field_of(potts(12, 4, 1.0, seed=0))
    tracemalloc.start()
    found = bounded_total(field, Budget(0.3, 1_000_000), np.random.default_rng(0))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found.splits
    assert peak < 1_000_000


def test_only_a_proof_makes_a_total_zero():
    assert pigeonhole(4).log_partition(**BOUNDED) == -math.inf
    unproved = capped(pigeonhole(6), 36, 0.005)
    assert unproved.lower == -math.inf < unproved.upper
    assert unproved.standard_error == math.inf
