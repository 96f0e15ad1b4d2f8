"""Large functions that are compiled apart from the kernels that call them: on another core, and only if needed."""

import ctypes
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from llvmlite import binding, ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from muster.kernels.compiled import entry
from muster.kernels.linking import widened
from muster.kernels.structs import NUMBERS

Function = TypeVar("Function", bound=Callable[..., Any])


def apart(function: Function) -> Function:
    """Compiles like `routine`, for a function with a single signature, which kernels call through a pointer.

    Python has to `link` the function before any kernel calls it.
    """
    symbol, address = f"{function.__module__}.{function.__name__}.address", ctypes.c_void_p()
    binding.add_symbol(symbol, ctypes.addressof(address))
    result = NUMBERS.get(function.__annotations__["return"], types.none)

    def typed(_: Any, *arguments: Any) -> Any:
        kinds = [*map(widened, arguments)]

        def call(context: Any, builder: Any, _: Any, values: Any) -> Any:
            pointer = context.call_conv.get_function_type(result, kinds).as_pointer()
            slot = builder.module.globals.get(symbol) or ir.GlobalVariable(builder.module, pointer, symbol)
            unpacked = cgutils.unpack_tuple(builder, values[0])
            status, value = context.call_conv.call_function(builder, builder.load(slot), result, kinds, unpacked)
            with cgutils.if_unlikely(builder, status.is_error):
                context.call_conv.return_status_propagate(builder, status)
            return value

        return result(types.StarArgTuple(kinds)), call

    caller: Any = intrinsic(typed)
    caller.__qualname__ = f"{symbol} {function.__annotations__}"  # the fingerprint reads this
    caller.kernel, caller.address = entry(function), address
    return cast(Function, caller)


def link(function: Any, *examples: Any) -> None:
    """Loads or compiles an `apart` function for arguments like the examples, and sets the pointer to it."""
    signature = tuple(map(numba.typeof, examples))
    if function.kernel.signatures not in ([], [signature]):
        raise TypeError(f"{function.kernel.__name__} has been linked for other arguments")
    if not function.address:
        function.kernel.compile(signature)
        compiled = function.kernel.overloads[signature]
        function.address.value = compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name)
