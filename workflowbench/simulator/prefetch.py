"""Asking the processor for memory before it is needed. Uncompiled, it does nothing."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload

from workflowbench.simulator.layout import Array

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
