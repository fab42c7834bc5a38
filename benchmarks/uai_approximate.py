"""Approximate marginals of the UAI 2014 problems, beside pyAgrum's propagation and samplers.

An error is the Hellinger distance from the published marginal, averaged over the unobserved
variables. Every method gets the same seconds on one thread. pyAgrum's take Bayesian networks only,
so each problem is turned into one with the same posterior.
"""

import multiprocessing
import resource
import time
import warnings
from graphlib import CycleError, TopologicalSorter

import numpy as np

import sepset as sp
from benchmarks.timing import Table
from benchmarks.workload import DATA

SECONDS = 10
OURS = ("approximate", "loopy", "importance", "gibbs")
THEIRS = {
    "loopy": "LoopyBeliefPropagation",
    "Gibbs": "GibbsSampling",
    "importance": "ImportanceSampling",
    "weighted": "WeightedSampling",
    "loopy importance": "LoopyImportanceSampling",
}


def against_agrum(_):
    headings = [*OURS, *(f"pyAgrum {name}" for name in THEIRS)]
    title = f"UAI 2014, mean Hellinger error × 1,000 in {SECONDS} s (* says that it is unreliable)"
    table, rows, times = Table(title, "problem", *headings), [], []
    for published in sorted(DATA.glob("uai/*.uai.MAR")):
        stem = published.with_suffix("")
        errors, trusted, took = zip(*(with_sepset(stem, method) for method in OURS), strict=True)
        rows.append([*errors, *(with_agrum(stem, engine) for engine in THEIRS.values())])
        times.append(took)
        marks = [*("" if sound else "*" for sound in trusted), *[""] * len(THEIRS)]
        table.add(stem.stem, *(_cell(e) + mark for e, mark in zip(rows[-1], marks, strict=True)))
    errors = np.array(rows)
    answered = ~np.isnan(errors)
    table.add("**answered**", *answered.sum(axis=0).tolist())
    table.add("**mean**", *map(_cell, np.nanmean(errors, axis=0)))
    table.add("**approximate on the same**", *(_cell(errors[a, 0].mean()) for a in answered.T))
    table.add("**most seconds**", *np.max(times, axis=0).tolist(), *[""] * len(THEIRS))


def with_sepset(stem, method):
    """The error, whether the method's checks passed, and the processor's time."""
    network, given = _opened(stem)
    with warnings.catch_warnings(action="ignore", category=sp.NotConverged):
        sp.examples.misconception().marginals(method=method, seconds=0.1)
        start = time.process_time()
        try:
            found = network.marginals(given, method=method, seconds=SECONDS, seed=0)
        except sp.TooLarge:
            return np.nan, True, time.process_time() - start
    took, probs = time.process_time() - start, {name: found[name].probs for name in found}
    return _error(probs, stem, network, given), found.approximation.converged, took


def with_agrum(stem, engine):
    """NaN if it fails, or is still running at three times its budget."""
    context = multiprocessing.get_context("spawn")
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=_run_agrum, args=(stem, engine, SECONDS, sender))
    process.start()
    sender.close()
    try:
        return receiver.recv()
    except EOFError:
        return np.nan
    finally:
        process.kill()
        process.join()


def _run_agrum(stem, name, seconds, sender):
    import pyagrum as gum

    network, given = _opened(stem)
    directed, findings = as_bayesian(network)
    gum.setNumberOfThreads(1)
    gum.initRandom(1)
    theirs = directed.to_pyagrum()
    resource.setrlimit(resource.RLIMIT_CPU, (int(3 * seconds + time.process_time()) + 1,) * 2)
    try:
        engine = getattr(gum, name)(theirs)
        engine.setEvidence({v: str(state) for v, state in (given | findings).items()})
        _run_for(engine, seconds)
        probs = {v: engine.posterior(v).toarray() for v in network.variables if v not in given}
    except gum.GumException:
        return
    sender.send(_error(probs, stem, network, given))


def _run_for(engine, seconds):
    """Its usual tolerances would stop it within a second, so only time or a fixed point does."""
    engine.setMaxTime(seconds)
    engine.setMaxIter(10**9)
    engine.setEpsilon(1e-12)
    engine.setMinEpsilonRate(0.0)
    engine.makeInference()


def as_bayesian(network):
    """A Bayesian network and findings, which together give a Markov network's distribution.

    A factor that is the conditional distribution of one of its variables becomes that one's table.
    Any other becomes an observed child, and a variable left without a table is uniform.
    """
    tables, children = {}, []
    for factor in sorted(network.factors, key=lambda factor: -len(factor.variables)):
        free = (table for table in _conditionals(network, factor) if table.name not in tables)
        if table := next((t for t in free if _is_acyclic(tables | {t.name: t})), None):
            tables[table.name] = table
            continue
        chance = factor.values / factor.values.max()
        probs = np.stack([1 - chance, chance], axis=-1)
        children.append(sp.Table(f"factor {len(children)}", ["no", "yes"], probs, factor.variables))
    for name in set(network.variables).difference(tables):
        states = network.states(name)
        tables[name] = sp.Table(name, states, np.full(len(states), 1 / len(states)))
    directed = sp.BayesianNetwork(*map(tables.get, network.variables), *children)
    return directed, {child.name: "yes" for child in children}


def _conditionals(network, factor):
    """The factor as a table for each variable over which it sums to a constant."""
    for axis, name in reversed(list(enumerate(factor.variables))):
        values = np.moveaxis(factor.values, axis, -1)
        totals = values.sum(axis=-1, keepdims=True)
        if np.allclose(totals, totals.max(), rtol=1e-5, atol=0):
            parents = [other for other in factor.variables if other != name]
            yield sp.Table(name, network.states(name), values / totals, parents)


def _is_acyclic(tables):
    try:
        TopologicalSorter({name: table.parents for name, table in tables.items()}).prepare()
    except CycleError:
        return False
    return True


def _opened(stem):
    network = sp.load(f"{stem}.gz")
    return network, sp.load_evidence(f"{stem}.evid", network)


def _error(probs, stem, network, given):
    numbers = iter(stem.with_name(f"{stem.name}.MAR").read_text().split()[2:])
    distances = []
    for name in network.variables:
        published = np.array([float(next(numbers)) for _ in range(int(next(numbers)))])
        if name not in given:
            distances.append(
                np.sqrt(np.square(np.sqrt(probs[name]) - np.sqrt(published)).sum() / 2)
            )
    return float(np.mean(distances))


def _cell(error):
    return "–" if np.isnan(error) else f"{1e3 * error:.2f}"
