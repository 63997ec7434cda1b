"""The one way that kernels are compiled."""

from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

P = ParamSpec("P")
R = TypeVar("R")
CACHE_LINE = 64  # bytes
OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": {"contract", "reassoc"}}

whole = cast(Callable[[Any], int], np.int64)
"""Numba compiles a callee afresh for each integer type and each literal. This makes them all one."""


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile once per machine, and release the GIL so that threads run side by side."""
    try:
        return cast(Callable[P, R], numba.njit(cache=True, **OPTIONS)(function))
    except RuntimeError:  # a read-only install with no home folder: compile once per process
        return cast(Callable[P, R], numba.njit(**OPTIONS)(function))


def _prefetch(_typing_context: Any, address: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        pointer, number = ir.IntType(8).as_pointer(), ir.IntType(32)
        signature = ir.FunctionType(ir.VoidType(), [pointer, number, number, number])
        hint = builder.module.declare_intrinsic("llvm.prefetch", [pointer], signature)
        for_reading, keep_near, is_data = number(0), number(3), number(1)
        builder.call(hint, [builder.inttoptr(arguments[0], pointer), for_reading, keep_near, is_data])

    return numba.void(numba.uint64), emit


prefetch = intrinsic(_prefetch)
"""In a kernel, ask the processor to start loading an address. It is a hint, and never faults."""
