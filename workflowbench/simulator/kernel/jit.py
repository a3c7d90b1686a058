"""Compiling the kernel with Numba, with a cache that notices every change to it.

By default Numba optimises every function and makes machine code of it, and then does both again
inside each caller. Here only an *entry*, a function that Python calls, is optimised and gets
machine code, with its callees linked into it. That nearly halves the time of a first step.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.typing import arraydecl

from workflowbench.storage import announce, source_digest

Function = TypeVar("Function", bound=Callable[..., Any])

_DIGEST = source_digest("simulator/kernel")[:10]
_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}


def compiled(function: Function) -> Function:
    """Compile scalar code that allocates nothing, so that it needs no reference counts."""
    # Numba watches only a function's own file, but compiles its callees into it. The name is
    # part of the cache's key.
    function.__qualname__ += f"_{_DIGEST}"
    entry = numba.njit(cache=True, nogil=True, pipeline_class=_EntryCompiler, **_OPTIONS)(function)
    if entry is not function:  # as it is under NUMBA_DISABLE_JIT
        options = {**_OPTIONS, "no_cpython_wrapper": True, "pipeline_class": _CalleeCompiler}
        callee = numba.njit(**options)(function)
        # These two are how compiled code calls a function.
        entry.get_call_template = _with_wide_arguments(callee.get_call_template)
        entry.get_overload = callee.get_overload
    return cast(Function, entry)


def _with_wide_arguments(template_for: Any) -> Any:
    """Without this, a callee is compiled again for each constant and each width of integer."""

    def widened(arguments: Any, keywords: Any) -> Any:
        plain = map(numba.types.unliteral, arguments)
        wide = [numba.int64 if isinstance(each, numba.types.Integer) else each for each in plain]
        return template_for(tuple(wide), keywords)

    return widened


class _EntryLibrary(JITCodeLibrary):  # type: ignore[misc]
    """An entry with its own copies of its callees."""

    def _optimize_final_module(self) -> None:
        # LLVM inlines private functions more readily. Their names also cannot clash with those of
        # an entry that another process cached.
        for function in self._final_module.functions:
            if function.linkage.name == "linkonce_odr":
                function.linkage = "internal"
        super()._optimize_final_module()


class _EntryCompiler(Compiler):  # type: ignore[misc]
    """Numba runs this only when its cache lacks a function that Python has called."""

    def compile_extra(self, function: Any) -> Any:
        announce("compiling the simulator")
        self.state.library = _EntryLibrary(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)


class _CalleeLibrary(JITCodeLibrary):  # type: ignore[misc]
    """LLVM code that is only linked into callers, and optimised there."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _CalleeCompiler(Compiler):  # type: ignore[misc]
    """Compiles a function as far as LLVM code, for other compiled functions to call."""

    def compile_extra(self, function: Any) -> Any:
        context = self.state.targetctx
        self.state.library = _CalleeLibrary(context.codegen(), function.__qualname__)
        self.state.flags.no_compile = True
        result = super().compile_extra(function)
        # Callers look the code up by its entry point: a built-in of its own, which is never called.
        key = object().__sizeof__
        context.insert_user_function(key, result.fndesc, [result.library])
        return result._replace(entry_point=key)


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
