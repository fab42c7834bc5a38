"""Calls to CPython's stable interface from a kernel, which holds objects by their addresses.

None of them runs Python code on the built-in types. So while the kernel holds the GIL, no object
can change or be freed, and references are only borrowed. Raising an error may start the garbage
collector, which can run any code, so a kernel touches no object after one.
"""

import sys
import sysconfig
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

READABLE = (
    sys.implementation.name == "cpython"
    and sys.maxsize == 2**63 - 1
    and not sysconfig.get_config_var("Py_GIL_DISABLED")
)
"""Whether `id` is an address of 64 bits, and there is a GIL to keep other threads out."""

_POINTER, _SIZE, _INT = ir.IntType(8).as_pointer(), ir.IntType(64), ir.IntType(32)
_DOUBLE, _VOID = ir.DoubleType(), ir.VoidType()


def _external(name: str, result: Any, *parameters: Any) -> Any:
    """A C function that takes and gives pointers as int64."""

    def generate(_: Any, builder: Any, __: Any, packed: Any) -> Any:
        kind = ir.FunctionType(result, parameters)
        values = zip(cgutils.unpack_tuple(builder, packed[0]), parameters, strict=True)
        arguments = [
            (builder.inttoptr if p == _POINTER else builder.trunc)(v, p) for v, p in values
        ]
        found = builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)
        if result == _VOID:
            return _SIZE(0)
        if result == _POINTER:
            return builder.ptrtoint(found, _SIZE)
        return builder.sext(found, _SIZE) if result == _INT else found

    def typer(_: Any, *arguments: Any) -> Any:
        returned = types.float64 if result == _DOUBLE else types.int64
        return returned(types.StarArgTuple.from_types(arguments)), generate

    typer.__name__ = name
    return intrinsic(typer)


take_gil = _external("PyGILState_Ensure", _INT)
release_gil = _external("PyGILState_Release", _VOID, _INT)
clear_error = _external("PyErr_Clear", _VOID)
dict_next = _external("PyDict_Next", _INT, _POINTER, _POINTER, _POINTER, _POINTER)
list_size = _external("PyList_Size", _SIZE, _POINTER)
list_item = _external("PyList_GetItem", _POINTER, _POINTER, _SIZE)
as_utf8 = _external("PyUnicode_AsUTF8AndSize", _POINTER, _POINTER, _POINTER)
as_float = _external("PyFloat_AsDouble", _DOUBLE, _POINTER)
has_error = _external("PyErr_Occurred", _POINTER)
copy_bytes = _external("memcpy", _POINTER, _POINTER, _POINTER, _SIZE)


@intrinsic  # type: ignore[untyped-decorator]
def type_of(_: Any, address: Any) -> Any:
    def generate(_: Any, builder: Any, __: Any, values: Any) -> Any:
        field = builder.add(values[0], _SIZE(object.__basicsize__ - 8))  # It ends the header.
        return builder.load(builder.inttoptr(field, _SIZE.as_pointer()))

    return types.int64(types.int64), generate


@intrinsic  # type: ignore[untyped-decorator]
def address_of(_: Any, array: Any) -> Any:
    def generate(context: Any, builder: Any, __: Any, values: Any) -> Any:
        return builder.ptrtoint(context.make_array(array)(context, builder, values[0]).data, _SIZE)

    return types.int64(array), generate


@intrinsic  # type: ignore[untyped-decorator]
def set_byte(_: Any, address: Any, value: Any) -> Any:
    def generate(_: Any, builder: Any, __: Any, values: Any) -> None:
        byte = builder.trunc(values[1], _POINTER.pointee)
        builder.store(byte, builder.inttoptr(values[0], _POINTER))

    return types.void(types.int64, types.int64), generate
