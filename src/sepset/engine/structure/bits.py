"""Count, for each of 256 bits, the rows that have it set.

A row's bits are one vector. Three rows add up in 2-bit counters, five such sums in 4-bit counters,
and those in bytes, so a row costs about nine vector operations for all 256 counts.
"""

from functools import reduce
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

BLOCK = 256
"""Indicator `i` of a block is bit `i // BLOCK_BYTES` of byte `i % BLOCK_BYTES`."""
BLOCK_BYTES = BLOCK // 8
GROUP = 15
"""The rows that one call adds."""
RUN = 255
"""The rows that a byte can count."""

_WORD = ir.IntType(64)
_VECTOR = ir.VectorType(_WORD, BLOCK // 64)
_LOWER_HALVES = {1: 0x5555555555555555, 2: 0x3333333333333333, 4: 0x0F0F0F0F0F0F0F0F}


@intrinsic  # type: ignore[untyped-decorator]
def add_group(_: Any, bits: Any, block: Any, rows: Any, start: Any, end: Any, tally: Any) -> Any:
    """Add `bits[block, rows[start:end][:GROUP]]` to `BLOCK` bytes of `tally`.

    The last row of a block is all zeros, and `rows` has `GROUP` spare entries at its end.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        bits, block, rows, start, end, tally = (
            context.make_array(kind)(context, builder, value)
            if isinstance(kind, types.Array)
            else value
            for kind, value in zip(signature.args, values, strict=True)
        )
        height = builder.extract_value(bits.shape, 1)
        vectors = builder.gep(_vectors(builder, bits), [builder.mul(block, height)])
        blank = builder.sub(height, _WORD(1))

        def row(offset: int) -> Any:
            at = builder.add(start, _WORD(offset))
            index = builder.zext(builder.load(builder.gep(rows.data, [at])), _WORD)
            index = builder.select(builder.icmp_signed("<", at, end), index, blank)
            return builder.load(builder.gep(vectors, [index]), align=1)

        pairs = [_sum(builder, [[row(i + j)] for j in range(3)], 1) for i in range(0, GROUP, 3)]
        for bit, counts in enumerate(_sum(builder, [_sum(builder, pairs, 2)], 4)):
            place = builder.gep(_vectors(builder, tally), [_WORD(bit)])
            builder.store(builder.add(builder.load(place, align=1), counts), place, align=1)
        return context.get_dummy_value()

    return types.none(bits, types.int64, rows, types.int64, types.int64, tally), generate


def _vectors(builder: Any, array: Any) -> Any:
    return builder.bitcast(array.data, _VECTOR.as_pointer())


def _sum(builder: Any, addends: list[list[Any]], width: int) -> list[Any]:
    """Add sets of counters `width` bits wide, into twice as many vectors of twice the width."""
    mask = _VECTOR([_LOWER_HALVES[width]] * _VECTOR.count)
    shifts = [_VECTOR([shift] * _VECTOR.count) for shift in (0, width)]
    return [
        reduce(builder.add, (builder.and_(builder.lshr(vector, shift), mask) for vector in vectors))
        for shift in shifts
        for vectors in zip(*addends, strict=True)
    ]
