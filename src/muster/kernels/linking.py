"""Functions that only kernels call. Each is translated once, and optimised only as part of the kernel that needs it.

Left alone, Numba makes machine code of every function with all that it calls, and again for each type of integer.
"""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from llvmlite.binding import Linkage
from numba.core import types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.registry import CPUDispatcher


class _Unfinished(JITCodeLibrary):
    @property
    def codegen(self) -> Any:
        """Numba asks only in order to give the machine code its Python environment, and here there is neither."""
        return SimpleNamespace(set_env=lambda *_: None)

    def add_ir_module(self, module: Any) -> None:
        for function in module.functions:
            if not function.is_declaration and "alwaysinline" not in function.attributes:
                function.attributes.add("noinline")
        super().add_ir_module(module)

    def finalize(self) -> None:
        self._finalized = True

    def _get_module_for_linking(self) -> Any:
        """With all that it calls, each once."""
        libraries: list[Any] = [self]
        for library in libraries:
            if isinstance(library, _Unfinished):
                libraries += [each for each in dict.fromkeys(library._linking_libraries) if each not in libraries]
        whole = self._final_module.clone()
        own = [library for library in libraries[1:] if isinstance(library, _Unfinished)]
        for library in own:
            whole.link_in(library._final_module, preserve=True)
        for library in (library for library in libraries if not isinstance(library, _Unfinished)):
            whole.link_in(library._get_module_for_linking(), preserve=True)
        for function in whole.functions:
            if not function.is_declaration and function.linkage == Linkage.external:
                function.linkage = "linkonce_odr"  # so that two kernels may both have it
        return whole

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0


class _Translator(Compiler):
    def __init__(self, typing: Any, target: Any, _: Any, *rest: Any) -> None:
        super().__init__(typing, target, _Unfinished(target.codegen(), "linked"), *rest)


class _Linked(CPUDispatcher):
    def get_call_template(self, args: Any, kws: Any) -> Any:
        return super().get_call_template(tuple(map(_widened, args)), kws)


def _widened(kind: types.Type) -> types.Type:
    kind = types.unliteral(kind)
    return types.int64 if isinstance(kind, types.Integer) else kind


def linked(function: Callable[..., Any], **options: Any) -> Any:
    """Its integer arguments are all int64."""
    return _Linked(function, {}, {"nopython": True, **options}, _Translator)
