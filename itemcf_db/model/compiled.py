"""The one way that kernels are compiled."""

from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

P = ParamSpec("P")
R = TypeVar("R")
OPTIONS = {"nogil": True, "cache": True, "error_model": "numpy", "fastmath": {"contract", "reassoc"}}

whole = cast(Callable[[Any], int], np.int64)
"""Numba compiles a callee afresh for each integer type and each literal. This makes them all one."""


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile once per machine, and release the GIL so that threads run side by side."""
    return cast(Callable[P, R], numba.njit(**OPTIONS)(function))


def leaf(function: Callable[P, R]) -> Callable[P, R]:
    """A kernel that makes no arrays, and so can skip Numba's atomic reference counts on each call."""
    return cast(Callable[P, R], numba.njit(**OPTIONS, _nrt=False)(function))


def _prefetch(_: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        byte, word = ir.IntType(8).as_pointer(), ir.IntType(32)
        hint = builder.module.declare_intrinsic(
            "llvm.prefetch", [byte], ir.FunctionType(ir.VoidType(), [byte, *[word] * 3])
        )
        builder.call(hint, [builder.bitcast(builder.gep(data, [arguments[1]]), byte), word(0), word(3), word(1)])

    return numba.void(array, index), emit


prefetch = intrinsic(_prefetch)
"""In a kernel, ask the processor to start loading array[index]. It is a hint, and never faults."""
