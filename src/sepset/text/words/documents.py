"""Any collection of strings, as blocks of UTF-8."""

import sys
from collections.abc import Iterator, Mapping, Sequence, Set
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np

from sepset.arrays import Flags, Ints
from sepset.errors import DataError
from sepset.text.words.compiled.splitting import Bytes

_BLOCK_BYTES = 1 << 17  # A block's scratch arrays then stay in the cache.


class Block(NamedTuple):
    text: Bytes  # Valid, but for surrogates. The kernels rely on that.
    bounds: Ints  # Where each document starts, and where the last ends.


class Documents:
    """`missing` lists the rows that were null. They are empty in the blocks."""

    def __init__(self, texts: Any) -> None:
        column = _column(texts)
        self._whole, self.missing = (_listed if isinstance(column, list) else _arrow)(column)

    def __len__(self) -> int:
        return len(self._whole.bounds) - 1

    @property
    def is_small(self) -> bool:
        return len(self._whole.text) <= _BLOCK_BYTES

    def blocks(self) -> Iterator[Block]:
        """At least one."""
        text, bounds = self._whole
        if self.is_small:
            yield self._whole
            return
        cuts = np.searchsorted(bounds, np.arange(0, len(text), _BLOCK_BYTES))
        for first, last in pairwise(np.unique(np.append(cuts, len(self))).tolist()):
            yield Block(
                text[bounds[first] : bounds[last]], bounds[first : last + 1] - bounds[first]
            )

    def blank(self, rows: Flags) -> None:
        """Empty these documents."""
        text, lengths = self._whole.text, np.diff(self._whole.bounds)
        kept = text[np.repeat(~rows, lengths)]
        self._whole = _block(kept, np.append(0, np.cumsum(lengths * ~rows)))
        self.missing = [row for row in self.missing if not rows[row]]


def _column(texts: Any) -> Any:
    """A list, or an Arrow array."""
    if isinstance(texts, list):
        return texts
    if isinstance(texts, str | bytes):
        raise DataError("the documents must be a list of strings; put a single one in a list")
    if len(shape := getattr(texts, "shape", ())) > 1:
        return _column(_only_column(texts, shape))
    if isinstance(texts, np.ndarray):
        return _column(texts.tolist())
    if isinstance(texts, Mapping | Set) or not hasattr(texts, "__iter__"):
        raise DataError(f"the documents must be strings in order, not {type(texts).__name__}")
    if hasattr(texts, "iloc"):  # pandas, whose Python strings may hold what Arrow refuses
        in_arrow = getattr(texts.dtype, "storage", "") == "pyarrow"
        return texts.array.__arrow_array__() if in_arrow else texts.tolist()
    if hasattr(texts, "__arrow_c_stream__") or hasattr(texts, "__arrow_c_array__"):
        return texts
    return list(texts)


def _only_column(table: Any, shape: tuple[int, ...]) -> Any:
    if shape[1:] != (1,):
        raise DataError(
            f"the documents must be one column of text, not a table of shape {shape}; "
            "choose its column, or join several into one"
        )
    if hasattr(table, "iloc"):
        return table.iloc[:, 0]
    if hasattr(table, "__arrow_c_stream__"):
        import pyarrow as pa

        return pa.table(table).column(0)
    return np.asarray(table).reshape(-1)


def _listed(texts: Sequence[Any]) -> tuple[Block, list[int]]:
    try:
        encoded, missing = list(map(str.encode, texts)), []
    except (TypeError, UnicodeEncodeError):
        missing = [row for row, text in enumerate(texts) if _is_missing(text, row)]
        encoded = [t.encode("utf-8", "surrogatepass") if isinstance(t, str) else b"" for t in texts]
    bounds = np.fromiter(accumulate(map(len, encoded), initial=0), np.int64, len(encoded) + 1)
    return _block(b"".join(encoded), bounds), missing


def _is_missing(text: object, row: int) -> bool:
    if isinstance(text, str):
        return False
    is_nan = isinstance(text, float | np.floating) and text != text
    if text is None or is_nan or text is getattr(sys.modules.get("pandas"), "NA", None):
        return True
    fix = "decode it" if isinstance(text, bytes) else "each document is one string"
    raise DataError(f"document {row} is {type(text).__name__}, not text ({text!r:.40}); {fix}")


def _arrow(texts: Any) -> tuple[Block, list[int]]:
    import pyarrow as pa

    chunks = pa.chunked_array(texts if hasattr(texts, "__arrow_c_stream__") else [pa.array(texts)])
    if chunks.type not in (pa.string(), pa.large_string(), pa.string_view()):
        return _listed(chunks.to_pylist())
    missing = np.flatnonzero(chunks.is_null()).tolist() if chunks.null_count else []
    array = chunks.cast(pa.large_string()).fill_null("").combine_chunks()
    try:
        array.validate(full=True)
    except pa.ArrowInvalid as error:
        raise DataError(f"the documents are not valid text: {error}") from None
    _, offsets, text = array.buffers()
    bounds = np.frombuffer(offsets, np.int64, len(array) + 1, 8 * array.offset)
    return _block(memoryview(text or b"")[bounds[0] : bounds[-1]], bounds - bounds[0]), missing


def _block(text: Any, bounds: Ints) -> Block:
    octets = np.frombuffer(text, np.uint8)
    octets.flags.writeable = False  # Or the kernels would be compiled for each kind of array.
    return Block(octets, bounds)
