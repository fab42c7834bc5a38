"""Faults and noisy-OR findings, as in QMR: all the tests together would join every fault."""

import itertools

import numpy as np
import pytest
from scipy.stats import binom, entropy

import sepset as sp

COUNT, PRIOR, LINK, LEAK, STATES = 36, 0.02, 0.6, 0.05, ["no", "yes"]
FAULTS = [f"F{i}" for i in range(COUNT)]
PAIRS = {f"{a}{b}": (a, b) for a, b in itertools.combinations(FAULTS, 2)}
MODEL = sp.BayesianNetwork(
    *(sp.Table(name, STATES, [1 - PRIOR, PRIOR]) for name in FAULTS),
    *(sp.NoisyOr(name, STATES, dict.fromkeys(two, LINK), LEAK) for name, two in PAIRS.items()),
    sp.NoisyOr("wide", STATES, dict.fromkeys(FAULTS, LINK), LEAK),
    sp.NoisyOr("sure", STATES, {"F1": 1.0, "F2": 0.5, "F3": 1.0}, LEAK),
)


def bits(shares, faults_present):
    absent = (1 - LEAK) * (1 - LINK) ** np.array(faults_present)
    rows = np.column_stack([absent, 1 - absent])
    return entropy(shares @ rows, base=2) - shares @ entropy(rows, base=2, axis=1)


def test_telling_two_faults_apart():
    found = sp.diagnose(MODEL, FAULTS, between=("F0", "F1")).information
    absent = (1 - LEAK) * (1 - PRIOR * LINK) * np.array([1 - LINK, 1])
    rows = np.column_stack([absent, 1 - absent])
    truth = entropy(rows.mean(0), base=2) - entropy(rows, base=2, axis=1).mean()
    assert (found["F0F35"], found["F0F1"], found["F7F8"]) == pytest.approx((truth, 0, 0), abs=1e-12)


def test_information_is_exact_for_few_causes_and_sampled_for_many():
    found = sp.diagnose(MODEL, FAULTS, tests=["F0F1", "wide"]).information
    few, many = (bits(binom.pmf(range(n + 1), n, PRIOR), range(n + 1)) for n in (2, COUNT))
    assert found["F0F1"] == pytest.approx(few)
    assert abs(found["wide"] - many) < 3 * found["wide"].error < 0.15 * many


def test_only_a_certain_cause_has_a_veto():
    assert sp.diagnose(MODEL, FAULTS).vetoes == [("sure", "no", ["F1", "F3"])]


def test_sensitivity_with_every_pair_absent():
    found = sp.diagnose(MODEL, FAULTS, dict.fromkeys(PAIRS, "no"))
    ratio = (1 - LINK) ** (COUNT - 1)
    slopes = {str(each.entry): each.derivative for each in found.sensitivity("F0", k=None)}
    assert slopes["P(F0=yes)"] == pytest.approx(
        ratio / (1 - PRIOR + PRIOR * ratio) ** 2, rel=1e-9, abs=0
    )
