"""A site's distribution without its axis of rows or groups."""

import inspect
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import numpyro.distributions as dist


class Cut(NamedTuple):
    """From the batch shape `before` to the first entry along `axis`, in the shape `after`."""

    before: tuple[int, ...]
    axis: int
    after: tuple[int, ...]

    def __call__(self, array: Any, event_dim: int = 0) -> Any:
        numbers: Any = jnp if isinstance(array, jax.core.Tracer) else np
        shape = jnp.shape(array)
        padded = (1,) * (len(self.before) + event_dim - len(shape)) + shape
        first = numbers.asarray(array).reshape(padded)[(slice(None),) * self.axis + (slice(1),)]
        event = padded[len(self.before) :]
        return numbers.broadcast_to(first, self.single + event).reshape(self.after + event)

    @property
    def single(self) -> tuple[int, ...]:
        return (*self.before[: self.axis], 1, *self.before[self.axis + 1 :])


def one_row(core: Any, cut: Cut) -> Any:
    """Of the same class where possible, since that is how a Gaussian or a Categorical is known."""
    if type(core) is dist.MultivariateNormal:
        return type(core)(cut(core.loc, 1), scale_tril=cut(core.scale_tril, 2))
    if not core.batch_shape:
        return core.expand(cut.after)
    parameters = inspect.signature(type(core).__init__).parameters.values()
    names = [p.name for p in parameters if p.kind is not p.KEYWORD_ONLY][1:]
    names = [name for name in names if name != "validate_args"]
    if not all(name in core.arg_constraints and hasattr(core, name) for name in names):
        return OneRow(core, cut)
    ranks = {name: core.arg_constraints[name].event_dim for name in names}
    return type(core)(**{name: cut(getattr(core, name), ranks[name]) for name in names})


class OneRow(dist.Distribution):  # type: ignore[misc]
    """For a distribution that is built from others, such as a mixture or a truncated one."""

    def __init__(self, whole: Any, cut: Cut) -> None:
        self.whole, self.cut = whole, cut
        super().__init__(cut.after, whole.event_shape, validate_args=False)

    @property
    def support(self) -> Any:
        def own(bound: Any) -> Any:
            return self.cut(bound, self.event_dim) if jnp.ndim(bound) > self.event_dim else bound

        return jax.tree.map(own, self.whole.support)

    @property
    def mean(self) -> Any:
        return self.cut(self.whole.mean, self.event_dim)

    @property
    def variance(self) -> Any:
        return self.cut(self.whole.variance, self.event_dim)

    def log_prob(self, value: Any) -> Any:
        return self._each(self.whole.log_prob, value)

    def icdf(self, share: Any) -> Any:
        return self._each(self.whole.icdf, share)

    def sample(self, key: Any, sample_shape: tuple[int, ...] = ()) -> Any:
        drawn = self.whole.expand(self.cut.single).sample(key, sample_shape)
        flat = drawn.reshape(-1, *drawn.shape[len(sample_shape) :])
        return jax.vmap(lambda one: self.cut(one, self.event_dim))(flat).reshape(
            self.shape(sample_shape)
        )

    def _each(self, method: Any, value: Any) -> Any:
        value = jnp.broadcast_to(value, self.shape())
        return self.cut(method(value.reshape(self.cut.single + self.event_shape)))
