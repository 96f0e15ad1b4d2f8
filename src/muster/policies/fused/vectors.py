"""Arithmetic on short rows as single vector instructions, which the compiler does not find in loops this short."""

from collections.abc import Callable
from typing import Any, cast

import numba
import torch
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic
from torch import Tensor

from muster.arithmetic import Array
from muster.kernels.compiled import Function, compiled

# A tuple as long as a row. Its length is part of its type, so a kernel is compiled for that width.
Lanes = tuple[int, ...]
WIDEST = 128  # beyond this, the matrix products take most of the time, and torch does those well
SLOPE = 0.01  # of the leaky ReLU
FAST = ["fast"]


def fused(function: Function) -> Function:
    return compiled(function, fastmath=True)


def is_fusable(rows: Tensor, width: int = 0) -> bool:
    return rows.is_cpu and width <= WIDEST and not torch.compiler.is_exporting()


def lanes_of(width: int) -> Lanes:
    return (0,) * width


def arrays(*tensors: Tensor) -> tuple[Array, ...]:
    """Views, so what a kernel writes into them lands in the tensors."""
    return tuple(tensor.detach().contiguous().numpy() for tensor in tensors)


def _load(context: Any, builder: Any, row_type: Any, row: Any, width: int) -> tuple[Any, Any]:
    """A contiguous row as one vector, and its address."""
    vector = ir.VectorType(context.get_value_type(row_type.dtype), width)
    address = builder.bitcast(context.make_array(row_type)(context, builder, row).data, vector.as_pointer())
    return builder.load(address, align=1), address


def plus_scaled(builder: Any, total: Any, scale: Any, vector: Any) -> Any:
    """The instructions for total + scale * vector."""
    first = builder.insert_element(total.type(None), scale, ir.IntType(32)(0))
    scales = builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), total.type.count)(None))
    return builder.fadd(total, builder.fmul(scales, vector, flags=FAST), flags=FAST)


def _copy_row(_: Any, target: Any, row: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, values: Any) -> None:
        address = _load(context, builder, target, values[0], len(lanes))[1]
        builder.store(_load(context, builder, row, values[1], len(lanes))[0], address, align=1)

    return numba.void(target, row, lanes), generate


def _dot(_: Any, a: Any, b: Any, lanes: Any) -> Any:
    """The sum of a * b."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        left, right = (_load(context, builder, kind, row, len(lanes))[0] for kind, row in zip((a, b), values))
        number, name = left.type.element, f"llvm.vector.reduce.fadd.v{len(lanes)}f{a.dtype.bitwidth}"
        add_up = cgutils.get_or_insert_function(builder.module, ir.FunctionType(number, [number, left.type]), name)
        return builder.call(add_up, [number(0), builder.fmul(left, right, flags=FAST)], fastmath=FAST)

    return a.dtype(a, b, lanes), generate


def _add_scaled(_: Any, total: Any, scale: Any, row: Any, lanes: Any) -> Any:
    """total += scale * row."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> None:
        before, address = _load(context, builder, total, values[0], len(lanes))
        added = _load(context, builder, row, values[2], len(lanes))[0]
        builder.store(plus_scaled(builder, before, values[1], added), address, align=1)

    return numba.void(total, total.dtype, row, lanes), generate


copy_row: Callable[[Array, Array, Lanes], None] = cast(Any, intrinsic(_copy_row))
dot: Callable[[Array, Array, Lanes], float] = cast(Any, intrinsic(_dot))
add_scaled: Callable[[Array, float, Array, Lanes], None] = cast(Any, intrinsic(_add_scaled))


@fused
def activate(values: Array) -> None:
    """The leaky ReLU, in place."""
    flat, slope = values.reshape(-1), values.dtype.type(SLOPE)
    for index in range(len(flat)):
        flat[index] = flat[index] if flat[index] > 0 else slope * flat[index]


@fused
def through_activation(gradients: Array, outputs: Array) -> None:
    """Turns the gradients of a leaky ReLU's outputs into those of its inputs."""
    flat, signs, slope = gradients.reshape(-1), outputs.reshape(-1), outputs.dtype.type(SLOPE)
    for index in range(len(flat)):
        flat[index] = flat[index] if signs[index] > 0 else slope * flat[index]
