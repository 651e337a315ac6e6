"""The compile policy, in one decorator.

Kernels are serial and release the GIL; `threads.each` runs them side by side. numba's own
`parallel=True` is not safe under fork or threads. Besides `prefetch`, a kernel calls only functions
of its own file, because numba's cache does not notice changes in another. Callers allocate, so
kernels run without reference counting, which would cost an atomic operation for each slice.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core.caching import FunctionCache
from numba.extending import intrinsic, register_jitable

from compare_auc.arrays import Array


class _OptionalCache(FunctionCache):  # type: ignore[misc]
    """numba's disk cache, in which a file that cannot be read or written only costs a compile."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        with self._emptied_on_failure():
            return super().load_overload(signature, context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with self._emptied_on_failure():
            super().save_overload(signature, compiled)

    @contextmanager
    def _emptied_on_failure(self) -> Iterator[None]:
        """An empty index replaces one that is damaged, or that points to a file that was not written."""
        try:
            yield
        except Exception:  # unpickling a damaged file can raise anything
            with suppress(OSError):
                self.flush()


def kernel[Function: Callable[..., Any]](function: Function, **options: Any) -> Function:
    """Compile on first use, and keep the result on disk."""
    if numba.config.DISABLE_JIT:  # as when compiled, integers wrap and division by zero is silent
        return np.errstate(all="ignore")(function)
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}
    compiled = numba.njit(**options)(function)
    with suppress(RuntimeError):  # no cache folder is writable
        compiled._cache = _OptionalCache(function)  # where cache=True would put numba's own
    return compiled


def summing_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A kernel whose sums may be reordered, so that they vectorise."""
    return kernel(function, fastmath={"reassoc"})


def shared[Function: Callable[..., Any]](function: Function) -> Function:
    """A plain function that kernels of the same file may call too."""
    return register_jitable(error_model="numpy", _nrt=False)(function)


@intrinsic
def _emit_prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer, word = ir.IntType(8).as_pointer(), ir.IntType(32)
        own = context.make_array(signature.args[0])(context, builder, arguments[0])
        offset = builder.mul(builder.extract_value(own.strides, 0), arguments[1])
        address = builder.gep(builder.bitcast(own.data, pointer), [offset])
        kind = ir.FunctionType(ir.VoidType(), [pointer, word, word, word])
        builder.call(
            builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind),
            [address, word(0), word(3), word(1)],
        )

    return numba.void(array, numba.uint64), generate


# In a kernel, `prefetch(array, index)` requests the cache line of `array[index]`. Any index is safe.
prefetch = (lambda array, index: None) if numba.config.DISABLE_JIT else _emit_prefetch


def frozen(array: Array, dtype: Any = None) -> Array:
    """A read-only view. Users' arrays come both ways, and each way would compile again."""
    view = array.view() if dtype is None else array.view(dtype)
    view.setflags(write=False)
    return view
