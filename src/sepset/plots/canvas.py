"""What the plots share: their axes, and words that stay as they were written."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from sepset.errors import DataError
from sepset.extras import import_extra

if TYPE_CHECKING:
    from matplotlib.axes import Axes

AS_WRITTEN: dict[str, Any] = {"parse_math": False, "usetex": False}


def check_axes(ax: "Axes | None") -> None:
    """Refuse before any long work, and leave no empty figure if that work fails."""
    import_extra("matplotlib", "plot", "a plot")
    from matplotlib.axes import Axes

    if not (ax is None or isinstance(ax, Axes)):
        raise DataError(f"`ax` must be one Matplotlib Axes, not {type(ax).__name__}")


def axes(ax: "Axes | None", inches: tuple[float, float] | None = None) -> "Axes":
    check_axes(ax)
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.subplots(figsize=inches, layout="constrained")[1]


def ink() -> Any:
    """The colour of text in the user's style."""
    import matplotlib

    return matplotlib.rcParams["text.color"]


def label(ax: "Axes", x: str, y: str, title: str = "") -> None:
    """Name the axes, and add a legend of all that has a label."""
    ax.set_xlabel(x, **AS_WRITTEN)
    ax.set_ylabel(y, **AS_WRITTEN)
    if title:
        ax.set_title(title, fontsize="medium", **AS_WRITTEN)
    for text in ax.legend(fontsize="small").get_texts():
        text.set(**AS_WRITTEN)


def label_ticks(ax: "Axes", names: Sequence[object]) -> None:
    labels = list(map(str, names))
    slant: dict[str, Any] = {"rotation": 45, "ha": "right"} if len("".join(labels)) > 50 else {}
    ax.set_xticks(range(len(labels)), labels, **slant, **AS_WRITTEN)
