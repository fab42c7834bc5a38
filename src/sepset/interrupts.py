"""Ctrl-C during a kernel becomes a `KeyboardInterrupt` when the kernel returns.

Numba runs Python code to wrap a kernel's result, and does not check it for errors. So a signal that
had waited for the GIL would be raised in there, and a named tuple's missing class would crash the
process. Only our own kernels are compiled in this way.
"""

from typing import Any

from llvmlite import ir
from numba.core import cgutils
from numba.core.compiler import Compiler
from numba.core.cpu import CPUContext
from numba.core.pythonapi import PythonAPI


class Interruptible(Compiler):  # type: ignore[misc]
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.state.targetctx.__class__ = _Context  # Each compilation has its own copy.


class _Context(CPUContext):  # type: ignore[misc]
    def get_python_api(self, builder: Any) -> Any:
        return _CheckedAPI(self, builder)


class _CheckedAPI(PythonAPI):  # type: ignore[misc]
    def from_native_return(self, kind: Any, value: Any, environment: Any) -> Any:
        builder, signature = self.builder, ir.FunctionType(ir.IntType(32), [])
        check = cgutils.get_or_insert_function(builder.module, signature, "PyErr_CheckSignals")
        with cgutils.if_unlikely(builder, cgutils.is_not_null(builder, builder.call(check, []))):
            self.context.nrt.decref(builder, kind, value)
            builder.ret(self.get_null_object())
        return super().from_native_return(kind, value, environment)

    def call(self, *arguments: Any, **options: Any) -> Any:
        """Skipped after an error, such as a signal that came in the middle of the wrapping."""
        result = cgutils.alloca_once_value(self.builder, self.get_null_object())
        with cgutils.if_likely(self.builder, cgutils.is_null(self.builder, self.err_occurred())):
            self.builder.store(super().call(*arguments, **options), result)
        return self.builder.load(result)
