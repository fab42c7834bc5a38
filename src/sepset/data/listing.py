"""Which files of a folder hold a table's rows, in what order, and what their paths say."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from sepset.data.states import natural_order
from sepset.errors import FormatError

PARQUET = (".parquet", ".pq", ".parq")
_NULL = "__HIVE_DEFAULT_PARTITION__"
_NOTES, _LITTER = (".md", ".crc"), ("thumbs.db", "desktop.ini")
_LOGS = {"_delta_log": "Delta Lake", ".hoodie": "Hudi"}


class Listed(NamedTuple):
    path: Path
    keys: Mapping[str, str | None]
    """The columns that its folders stand for, as in year=2024."""


def parquet_files(folder: Path) -> list[Listed]:
    """In natural order, so that part.2 is before part.10."""
    if not (files := list(_walk(folder, {}, frozenset()))):
        raise FormatError(f"{folder} is a folder with no Parquet files")
    first: dict[Path, Path] = {}
    for path, _ in files:
        if (twin := first.setdefault(path.resolve(), path)) != path:
            raise FormatError(
                f"{twin} and {path} are one file, whose rows would count twice; remove the link, "
                "or start its name with _ to have it passed over"
            )
    return files


def _walk(folder: Path, keys: Mapping[str, str | None], above: frozenset[Path]) -> Iterator[Listed]:
    if (real := folder.resolve()) in above:
        raise FormatError(f"{folder} is a link to a folder that holds it")
    for path in sorted(folder.iterdir(), key=lambda path: natural_order(path.name)):
        if path.name in _LOGS:
            raise FormatError(
                f"{folder} is a {_LOGS[path.name]} table, whose files include deleted rows; "
                "export it as plain Parquet"
            )
        is_key = "=" in path.name[1:] and path.is_dir()
        if path.name.startswith(".") or (path.name.startswith("_") and not is_key):
            continue
        if path.is_dir():
            yield from _walk(path, {**keys, **(_key(path.name) if is_key else {})}, above | {real})
        elif _holds_rows(path):
            yield Listed(path, keys)


def _key(name: str) -> dict[str, str | None]:
    key, _, value = name.partition("=")
    return {unquote(key): None if value == _NULL else unquote(value)}


def _holds_rows(path: Path) -> bool:
    """Any other file may hold rows too, so it is not passed over in silence."""
    suffix = path.suffix.lower()
    if suffix in _NOTES or path.name.lower() in _LITTER:
        return False
    if (suffix in PARQUET or not suffix) and (path.is_file() or not path.exists()):
        return True  # Hive's own files have no suffix.
    raise FormatError(
        f"{path} is not named as a Parquet file, and a folder of cases holds only those; "
        "move it, or start its name with _ to have it passed over"
    )
