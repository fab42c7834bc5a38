"""The methods by name. Each takes a `Problem` and returns what it `Found`."""

from collections.abc import Callable

from sepset.inference.approximate.bounds import mini_bucket
from sepset.inference.approximate.choice import chosen
from sepset.inference.approximate.gibbs import checked_gibbs
from sepset.inference.approximate.importance import importance
from sepset.inference.approximate.problem import Found, Problem
from sepset.inference.approximate.propagation import loopy

METHODS: dict[str, Callable[[Problem], Found]] = {
    "approximate": chosen,
    "loopy": loopy,
    "importance": importance,
    "gibbs": checked_gibbs,
    "mini-bucket": mini_bucket,
}
