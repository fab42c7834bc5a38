"""Compiling a function of a target's density, once for each set of shapes."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib import import_module
from typing import Any

import jax

from sepset.learning.mixed.chains import Target

# The older emitters compile in half the time, and their code is as fast.
_QUICK_ON_CPU = {"xla_cpu_use_fusion_emitters": False, "xla_backend_optimization_level": 1}


def compiled(function: Callable[..., Any], target: Target, *example: Any) -> Any:
    """`function(log_density, data, ...)` without its first argument, for such arguments."""
    arguments = (target.data, *example)
    leaves, structure = jax.tree.flatten(arguments)
    key = (function, structure, *map(jax.typeof, leaves))
    if key not in target.compiled:
        lowered = jax.jit(partial(function, target.log_density)).lower(*arguments)
        pool = ThreadPoolExecutor(1, thread_name_prefix="sepset")
        program = pool.submit(_compile, lowered)
        pool.shutdown(wait=False)
        import_module("arviz_stats.base")  # Every fit ends with it, and it takes as long.
        target.compiled[key] = program.result()
    return target.compiled[key]


def _compile(lowered: Any) -> Any:
    with jax.enable_x64():
        try:
            return lowered.compile(_QUICK_ON_CPU if jax.default_backend() == "cpu" else None)
        except jax.errors.JaxRuntimeError:  # XLA's options come and go.
            return lowered.compile()
