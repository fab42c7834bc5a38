"""The one place where a lower layer reaches up to `plots/`, and only when it is called."""

import os
from pathlib import Path

PICTURES = (".svg", ".png")


def is_picture(path: str | os.PathLike[str]) -> bool:
    return Path(path).suffix.lower() in PICTURES


class Drawn:
    """Something that draws itself in a notebook, and can be saved as a picture."""

    __slots__ = ()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write its picture as `.svg` or `.png`. `sp.plots` has more options."""
        from sepset.plots.display import picture_of

        picture_of(self).save(path)

    def _repr_svg_(self) -> str | None:
        from sepset.plots.display import glance

        return glance(self)
