"""Structs: named arrays and numbers that kernels reach through one pointer.

Numba passes a tuple field by field. For a large one, that slows every call and most of all the compiler.
"""

import ctypes
from dataclasses import dataclass, fields, replace
from functools import cache
from typing import Any, ClassVar, Self, dataclass_transform

import numba
import numpy as np
from llvmlite import ir
from numba.core import types
from numba.core.imputils import lower_getattr_generic, lower_setattr_generic
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import NativeValue, models, register_model, unbox
from numba.np.arrayobj import populate_array

NUMBERS = {int: types.int64, float: types.float64, bool: types.boolean}
# Each field takes so many 64-bit words. They hold a number, a struct's address, or an array's address and its shape,
# which has at most three axes.
WORDS = 4
WORD = ir.IntType(64)


@dataclass_transform(eq_default=False)
class Struct:
    """A dataclass of numbers, contiguous arrays and other structs.

    Python and kernels can both set its numbers and write into its arrays. Replacing an array or a struct raises an
    AttributeError, since kernels hold its address; `but` makes a copy with other fields.
    """

    __dataclass_fields__: ClassVar[dict[str, Any]]
    _words: Any
    _address: int
    _numba_type_: "_StructType"

    def __init_subclass__(cls) -> None:
        dataclass(eq=False, frozen=True)(cls)  # a frozen class's `__init__` bypasses the slow `__setattr__` below
        del cls.__setattr__, cls.__delattr__
        for index, field in enumerate(fields(cls)):
            if field.type in NUMBERS:
                setattr(cls, field.name, _number_at(index, field.type))

    def __new__(cls, *_: Any, **__: Any) -> Self:
        struct = super().__new__(cls)
        memory = bytearray(8 * WORDS * len(cls.__dataclass_fields__))
        vars(struct).update(_words=memoryview(memory).cast("q"), _floats=memoryview(memory).cast("d"))
        return struct

    def __post_init__(self) -> None:
        """Writes the addresses and shapes of the fields into the words that kernels read."""
        kinds: list[Any] = []
        values, words = vars(self), self._words
        for index, (name, field) in enumerate(self.__dataclass_fields__.items()):
            value = values.get(name)
            if isinstance(value, Struct):
                words[WORDS * index] = value._address
                kinds.append(value._numba_type_)
            elif isinstance(value, np.ndarray):
                if not value.flags.c_contiguous or value.ndim >= WORDS:
                    raise ValueError(f"the array {name} of {type(self).__name__} is not contiguous, or has many axes")
                for word, number in enumerate((value.ctypes.data, *value.shape), WORDS * index):
                    words[word] = number
                kinds.append((value.dtype, value.ndim))
            else:
                kinds.append(field.type)
        values["_address"] = ctypes.addressof(ctypes.c_char.from_buffer(words))
        values["_numba_type_"] = _struct_type(type(self).__name__, tuple(zip(self.__dataclass_fields__, kinds)))

    def __setattr__(self, name: str, value: Any) -> None:
        if vars(self).get(name, value) is not value:
            raise AttributeError(f"kernels would go on reading the old {name}; use `but`, or write into the array")
        super().__setattr__(name, value)

    def __delattr__(self, name: str) -> None:
        raise AttributeError(f"kernels would go on reading {name}")

    def __reduce__(self) -> Any:
        """Makes copies and pickles go through `__init__`, so that they note the addresses of their own arrays."""
        return type(self), tuple(getattr(self, name) for name in self.__dataclass_fields__)

    def but(self, **changes: Any) -> Self:
        """Returns a copy with these fields changed. It shares the other arrays with the original."""
        return replace(self, **changes)


def _number_at(index: int, kind: Any) -> property:
    """Returns a property that keeps a number in the struct's words, where kernels read and write it too."""
    view = "_floats" if kind is float else "_words"

    def read(struct: Struct) -> Any:
        return kind(vars(struct)[view][WORDS * index])

    def write(struct: Struct, value: Any) -> None:
        vars(struct)[view][WORDS * index] = kind(value)

    return property(read, write)


@cache
def _struct_type(name: str, kinds: tuple[tuple[str, Any], ...]) -> "_StructType":
    def numba_type(kind: Any) -> types.Type:
        if isinstance(kind, tuple):
            return types.Array(numba.from_dtype(kind[0]), kind[1], "C")
        return kind if isinstance(kind, _StructType) else NUMBERS[kind]

    return _StructType(name, {field: numba_type(kind) for field, kind in kinds})


class _StructType(types.Type):
    def __init__(self, name: str, kinds: dict[str, types.Type]) -> None:
        self.kinds = kinds
        super().__init__(name)

    @property
    def key(self) -> Any:
        return self.name, tuple(self.kinds.items())

    def __hash__(self) -> int:
        return hash(self.name)


@register_model(_StructType)
class _Pointer(models.PrimitiveModel):
    def __init__(self, manager: Any, struct: _StructType) -> None:
        super().__init__(manager, struct, WORD.as_pointer())


@infer_getattr
class _Fields(AttributeTemplate):
    key = _StructType

    def generic_resolve(self, struct: _StructType, name: str) -> types.Type | None:  # type: ignore[override]
        return struct.kinds.get(name)


@unbox(_StructType)
def _from_python(_: _StructType, struct: Any, c: Any) -> NativeValue:
    address = c.pyapi.object_getattr_string(struct, "_address")
    pointer = c.builder.bitcast(c.pyapi.long_as_voidptr(address), WORD.as_pointer())
    c.pyapi.decref(address)
    return NativeValue(pointer)


def _word(builder: Any, struct: _StructType, pointer: Any, name: str, kind: Any, word: int = 0) -> Any:
    """Returns a pointer to one word of a field, cast to the LLVM type `kind`."""
    offset = WORDS * list(struct.kinds).index(name) + word
    return builder.bitcast(builder.gep(pointer, [WORD(offset)], inbounds=True), kind.as_pointer())


@lower_getattr_generic(_StructType)
def _read(context: Any, builder: Any, struct: _StructType, pointer: Any, name: str) -> Any:
    def constant(kind: Any, word: int = 0) -> Any:
        value = builder.load(_word(builder, struct, pointer, name, kind, word))
        value.set_metadata("invariant.load", builder.module.add_metadata([]))  # LLVM may then load it only once
        return value

    kind = struct.kinds[name]
    if isinstance(kind, _StructType):
        return constant(WORD.as_pointer())
    if not isinstance(kind, types.Array):
        return context.unpack_value(builder, kind, _word(builder, struct, pointer, name, context.get_data_type(kind)))
    element = context.get_data_type(kind.dtype)
    shape = [constant(WORD, 1 + axis) for axis in range(kind.ndim)]
    strides = [WORD(context.get_abi_sizeof(element))]
    for size in reversed(shape[1:]):
        strides.insert(0, builder.mul(strides[0], size))
    array = context.make_array(kind)(context, builder)
    populate_array(array, constant(element.as_pointer()), shape, strides, itemsize=strides[-1], meminfo=None)
    return array._getvalue()


@lower_setattr_generic(_StructType)
def _write(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    (struct, given), (pointer, value) = signature.args, arguments
    kind = struct.kinds[name]
    if kind not in NUMBERS.values():
        raise TypeError(f"a kernel can only set the numbers of a struct, and {name} is none")
    target = _word(builder, struct, pointer, name, context.get_data_type(kind))
    context.pack_value(builder, kind, context.cast(builder, value, given, kind), target)
