"""Products of narrow matrices. The sums stay in registers, and nothing is repacked, as BLAS would."""

from collections.abc import Callable
from typing import Any, cast

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from muster.arithmetic import Array
from muster.policies.fused.vectors import Lanes, fused, plus_scaled

BLOCK = 128  # rows that stay in the cache from one layer to the next
TILE_BITS = 1024  # of each row. Two rows then fill half of AVX2's registers.


def _add_to_rows(_: Any, total: Any, left: Any, right: Any, rows: Any, lanes: Any) -> Any:
    """total[rows] += left[rows] @ right, where `rows` is a tuple."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        kinds, lines = signature.args[:3], cgutils.unpack_tuple(builder, values[3])
        tables = [context.make_array(kind)(context, builder, value) for kind, value in zip(kinds, values)]

        def address(table: int, row: Any, column: Any) -> Any:
            return cgutils.get_item_pointer(context, builder, kinds[table], tables[table], (row, column))

        step = TILE_BITS // total.dtype.bitwidth
        for first in range(0, len(lanes), step):
            tile = ir.VectorType(context.get_value_type(total.dtype), min(step, len(lanes) - first)).as_pointer()
            column = context.get_constant(numba.intp, first)
            targets = [builder.bitcast(address(0, line, column), tile) for line in lines]
            sums = [cgutils.alloca_once_value(builder, builder.load(target, align=1)) for target in targets]
            with cgutils.for_range(builder, builder.extract_value(tables[2].shape, 0)) as loop:
                factors = builder.load(builder.bitcast(address(2, loop.index, column), tile), align=1)
                for line, running in zip(lines, sums):
                    scale = builder.load(address(1, line, loop.index))
                    builder.store(plus_scaled(builder, builder.load(running), scale, factors), running)
            for target, running in zip(targets, sums):
                builder.store(builder.load(running), target, align=1)

    return numba.void(total, left, right, rows, lanes), generate


add_to_rows: Callable[[Array, Array, Array, tuple[int, ...], Lanes], None] = cast(Any, intrinsic(_add_to_rows))


@fused
def add_product(total: Array, left: Array, right: Array, lanes: Lanes) -> None:
    """total += left @ right. Of the three, only `left` may be transposed."""
    for row in range(1, len(total), 2):
        add_to_rows(total, left, right, (row - 1, row), lanes)
    if len(total) % 2:
        add_to_rows(total, left, right, (len(total) - 1,), lanes)
