"""A refusal offers the approximate method only where the user's own verb has one."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import ParamSpec, TypeVar

from sepset.errors import TooLarge

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_APPROXIMATE = '. For an approximate answer, use method="approximate" or --approximate'


def approximable(verb: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """For a verb that has an approximate method, which a refusal of its plan should offer."""

    @wraps(verb)
    def offering(*arguments: Arguments.args, **named: Arguments.kwargs) -> Result:
        try:
            return verb(*arguments, **named)
        except TooLarge as error:
            if error.seconds is not None and not str(error).endswith(_APPROXIMATE):
                error.args = (f"{error}{_APPROXIMATE}",)
            raise

    return offering


@contextmanager
def exact_only() -> Iterator[None]:
    """For work that has no approximate method, though it calls verbs that have one."""
    try:
        yield
    except TooLarge as error:
        error.args = (str(error).removesuffix(_APPROXIMATE),)
        raise
