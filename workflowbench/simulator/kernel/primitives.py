"""Processor instructions that Numba does not use by itself, each with its meaning in Python."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.cpython.unsafe import numbers
from numba.extending import intrinsic, overload

from workflowbench.simulator.kernel.layout import Array

_LINE = 64
_FOR_WRITING, _KEEP_NEAR, _DATA = 1, 3, 1


def prefetch(rows: Array, row: int) -> None:
    """Fetch a row of a contiguous array. One past the end is harmless."""


@overload(prefetch, jit_options={"_nrt": False})
def _compiled_prefetch(rows: Any, row: Any) -> Any:
    def fetch(rows: Any, row: Any) -> None:
        size = rows.strides[0]
        for offset in range(row * size, (row + 1) * size, _LINE):
            _fetch_line(rows, offset)

    return fetch


@intrinsic
def _fetch_line(typing_context: Any, rows: Any, offset: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(rows)(context, builder, arguments[0]).data
        address = builder.gep(builder.bitcast(data, cgutils.voidptr_t), [arguments[1]])
        hints = [cgutils.int32_t(hint) for hint in (_FOR_WRITING, _KEEP_NEAR, _DATA)]
        form = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        function = builder.module.declare_intrinsic("llvm.prefetch", [cgutils.voidptr_t], form)
        builder.call(function, [address, *hints])
        return context.get_dummy_value()

    return types.void(rows, types.int64), generate


def copy_block(target: Array, at: int, source: Array, start: int, count: int) -> None:
    """Between contiguous arrays of one type. A constant `count` takes a few vector moves."""
    target[at : at + count] = source[start : start + count]


@overload(copy_block, jit_options={"_nrt": False, "forceinline": True})
def _compiled_copy(target: Any, at: Any, source: Any, start: Any, count: Any) -> Any:
    def copy(target: Any, at: Any, source: Any, start: Any, count: Any) -> None:
        _move(target, at, source, start, count)

    return copy if target.layout == source.layout == "C" and target.dtype == source.dtype else None


@intrinsic
def _move(typing_context: Any, target: Any, at: Any, source: Any, start: Any, count: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        places = [
            builder.gep(context.make_array(kind)(context, builder, array).data, [offset])
            for kind, array, offset in ((target, *arguments[:2]), (source, *arguments[2:4]))
        ]
        cgutils.raw_memmove(builder, *places, arguments[4], target.dtype.bitwidth // 8)
        return context.get_dummy_value()

    return types.void(target, types.int64, source, types.int64, types.int64), generate


def trailing_zeros(bits: int) -> int:
    """The place of the lowest bit that is set."""
    return (bits & -bits).bit_length() - 1


@overload(trailing_zeros, jit_options={"_nrt": False, "forceinline": True})
def _compiled_trailing_zeros(bits: Any) -> Any:
    def count(bits: Any) -> Any:
        return numbers.trailing_zeros(bits)

    return count
