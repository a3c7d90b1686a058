"""Compiling the kernel with Numba, with a cache that notices every change to it."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core.typing import arraydecl

from workflowbench.storage import source_digest

Function = TypeVar("Function", bound=Callable[..., Any])

_DIGEST = source_digest("simulator/kernel")[:10]


def compiled(function: Function) -> Function:
    """Compile scalar code that allocates nothing, so that it needs no reference counts."""
    # Numba watches only a function's own file, but compiles its callees into it. The name is
    # part of the cache's key.
    function.__qualname__ += f"_{_DIGEST}"
    dispatcher = numba.njit(
        cache=True,
        forceinline=True,
        nogil=True,
        error_model="numpy",
        no_cfunc_wrapper=True,
        _nrt=False,
    )(function)
    if dispatcher is not function:  # as it is under NUMBA_DISABLE_JIT
        _widen_arguments(dispatcher)
    return cast(Function, dispatcher)


def _widen_arguments(dispatcher: Any) -> None:
    """Without this, a callee is compiled again for each constant and each width of integer."""
    template_for = dispatcher.get_call_template

    def widened(arguments: Any, keywords: Any) -> Any:
        plain = map(numba.types.unliteral, arguments)
        wide = [numba.int64 if isinstance(each, numba.types.Integer) else each for each in plain]
        return template_for(tuple(wide), keywords)

    dispatcher.get_call_template = widened


def _index_by_enums() -> None:
    """Have Numba take an IntEnum for the integer that it is, as it does by itself from 0.68."""
    index_type = arraydecl.get_array_index_type

    def plain(index: Any) -> Any:
        if isinstance(index, numba.types.BaseTuple):
            parts = tuple(map(plain, index))
            return index if parts == index.types else numba.types.Tuple(parts)
        return index.dtype if isinstance(index, numba.types.IntEnumMember) else index

    arraydecl.get_array_index_type = lambda array, index: index_type(array, plain(index))


if numba.version_info.short < (0, 68):  # vLLM pins an older one
    _index_by_enums()
