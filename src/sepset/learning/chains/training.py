"""Penalised maximum likelihood, with CRFsuite's objective and stopping rules."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from sepset.arrays import Flags
from sepset.errors import DataError
from sepset.learning.chains.features import Allowed, features_of
from sepset.learning.chains.kernels.vectors import dot
from sepset.learning.chains.lbfgs import Descent, Point
from sepset.learning.chains.loss import Loss
from sepset.learning.chains.model import Corpus, Weights


class Settings(NamedTuple):
    """The objective is -sum log p(labels | sentence) + c1 sum |w| + c2 sum w²."""

    c1: float = 0.0
    c2: float = 1.0
    max_iterations: int | None = None
    all_possible_states: bool = False
    all_possible_transitions: bool = False
    min_freq: float = -math.inf
    """A feature whose values add up to less gets no weight."""
    num_memories: int = 6
    epsilon: float = 1e-5
    """Stop when |gradient| <= epsilon max(1, |w|)."""
    period: int = 10
    delta: float = 1e-5
    """Stop when `period` iterations lower the objective by less than this share of it."""


class Trained(NamedTuple):
    weights: Weights
    objectives: list[float]
    """At zero, and after each iteration."""
    converged: bool
    """False if `max_iterations` came first."""


def train(
    corpus: Corpus,
    settings: Settings,
    allowed_transitions: Flags | None = None,
    allowed_starts: Flags | None = None,
    report: Callable[[int, float], object] | None = None,
) -> Trained:
    """Labellings that are not allowed have probability 0. `report` hears of each iteration."""
    if not len(corpus.labels):
        raise DataError("there are no tokens to train on")
    labels = corpus.label_count
    allowed = Allowed(
        np.ones((labels, labels), np.bool_) if allowed_transitions is None else allowed_transitions,
        np.ones(labels, np.bool_) if allowed_starts is None else allowed_starts,
    )
    every = settings.all_possible_states, settings.all_possible_transitions
    features = features_of(corpus, allowed, *every, settings.min_freq)
    loss = Loss(corpus, features)
    scales = np.ones(len(loss.totals))
    descent = Descent(loss, scales, float(settings.c1), float(settings.c2), settings.num_memories)
    objectives: list[float] = []
    for iteration, point in enumerate(descent.points()):
        objectives.append(point.value)
        if report:
            report(iteration, point.value)
        if _has_converged(point, objectives, settings):
            break
        if iteration == settings.max_iterations:
            return Trained(features.weights(point.weights), objectives, False)
    return Trained(features.weights(point.weights), objectives, True)


def _has_converged(point: Point, objectives: list[float], settings: Settings) -> bool:
    length = max(1.0, math.sqrt(dot(point.weights, point.weights)))
    if math.sqrt(dot(point.slope, point.slope)) <= settings.epsilon * length:
        return True
    return 0 < settings.period < len(objectives) and (
        objectives[-1 - settings.period] - point.value < settings.delta * point.value
    )
