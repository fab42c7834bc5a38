"""Compiling, which takes longer than most runs."""

from typing import Any

import jax

# The older emitters compile in half the time, and their code is as fast.
_QUICK_ON_CPU = {"xla_cpu_use_fusion_emitters": False}


def quickly_compiled(lowered: Any, effort: int) -> Any:
    """`effort` is LLVM's level, from 0 to 3."""
    options = _QUICK_ON_CPU | {"xla_backend_optimization_level": effort}
    with jax.enable_x64():
        try:
            return lowered.compile(options if jax.default_backend() == "cpu" else None)
        except jax.errors.JaxRuntimeError:  # XLA's options come and go.
            return lowered.compile()
