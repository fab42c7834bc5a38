"""Writing a folder of Parquet files so that it is either complete or untouched."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sepset.atomic import expanded
from sepset.errors import DataError

_MARK = "_SEPSET"  # By this, earlier answers are told from data that must not be replaced.
_DONE = "_SUCCESS"
_PART = re.compile(r"part\.\d+\.parquet")


def part_name(number: int) -> str:
    """Padded, since many readers sort the names as text."""
    return f"part.{number:06}.parquet"


@contextmanager
def replacing_folder(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield an empty folder, which takes the place of `path` only if the block succeeds."""
    target, token = Path(os.path.realpath(expanded(path))), os.urandom(6).hex()
    _check_replaceable(target, path)
    new = target.with_name(f".{token}.{target.name[-50:]}")
    try:
        new.mkdir()
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    try:
        if target.exists():
            shutil.copymode(target, new)
        yield new
        for unfinished in new.glob(".*"):  # From a worker that died.
            unfinished.unlink(missing_ok=True)
        for name in (_MARK, _DONE):
            (new / name).touch()
        _check_replaceable(target, path)
        _swap(new, target, target.with_name(f"{target.name[:50]}.old-{token}"))
    finally:
        with suppress(FileNotFoundError):  # Renamed first, so that tasks still running lose it.
            shutil.rmtree(new.rename(new.with_name(f".{token}.unused")), ignore_errors=True)


def _check_replaceable(target: Path, shown: object) -> None:
    if not target.exists():
        return
    if not target.is_dir():
        raise DataError(f"{shown} is a file, and these answers need a folder; choose another name")
    if target.samefile("."):  # The user's shell would be left in the folder that was removed.
        raise DataError(f"{shown} is the current folder, which cannot be replaced; name a new one")
    names = {path.name for path in target.iterdir()}
    strays = [name for name in names - {_MARK, _DONE} if not _PART.fullmatch(name)]
    if names and (strays or _MARK not in names):
        raise DataError(
            f"{shown} holds files that are not earlier answers, such as {min(strays or names)}, so "
            "it is not replaced; choose a new or an empty folder"
        )


def _swap(new: Path, target: Path, old: Path) -> None:
    """No portable call exchanges two folders. If the process dies half way, `old` is whole."""
    try:
        with suppress(FileNotFoundError):
            target.rename(old)
        new.rename(target)
    finally:
        if old.exists() and not target.exists():
            old.rename(target)
    shutil.rmtree(old, ignore_errors=True)
