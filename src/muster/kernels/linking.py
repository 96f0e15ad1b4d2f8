"""Functions that only kernels call. Each is translated once, and optimised only as part of the kernel that needs it.

Left alone, Numba makes machine code of every function with all that it calls, and again for each type of integer.
"""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from llvmlite import binding
from numba.core import types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.registry import CPUDispatcher

# These passes serve closures, `with`, and arithmetic on whole arrays. Code that allocates nothing has none of those.
NEEDLESS_PASSES = ("with_lifting", "inline_closure_likes", "make_function_op_code_to_jit_function", "nopython_rewrites")


class _Library(JITCodeLibrary):
    def _optimize_functions(self, module: Any) -> None:
        """Runs only the cheap passes that turn variables into registers, which leaves far less code to link."""
        module.data_layout = self._codegen._data_layout
        passes = binding.create_new_module_pass_manager()
        passes.add_sroa_pass()
        passes.add_dead_code_elimination_pass()
        passes.add_simplify_cfg_pass()
        passes.run(module, self._codegen._pass_builder())

    def _link_into(self, whole: Any) -> None:
        """Links all that this library calls into the module `whole`, each library once."""
        libraries: list[Any] = [self]
        for library in libraries:
            if library is self or isinstance(library, _Unfinished):
                libraries += [each for each in dict.fromkeys(library._linking_libraries) if each not in libraries]
        own = {function.name for function in self._final_module.functions if not function.is_declaration}
        # Code that nothing calls yet would be dropped, so what Numba has finished comes last.
        for library in sorted(libraries[1:], key=lambda each: not isinstance(each, _Unfinished)):
            is_unfinished = isinstance(library, _Unfinished)
            whole.link_in(library._final_module if is_unfinished else library._get_module_for_linking(), preserve=True)
        for function in whole.functions:
            if function.linkage == binding.Linkage.external and not (function.is_declaration or function.name in own):
                # Its arguments may be changed now, and another kernel would find one that is only `internal` by name.
                function.linkage = "private"


class _Unfinished(_Library):
    """The library of a function that only kernels call. It stays LLVM code until a kernel links it in."""

    @property
    def codegen(self) -> Any:
        """A stand-in. Numba asks only in order to give the machine code its Python environment, and neither exists."""
        return SimpleNamespace(set_env=lambda *_: None)

    def add_ir_module(self, module: Any) -> None:
        for function in module.functions:
            if not function.is_declaration and "alwaysinline" not in function.attributes:
                function.attributes.add("noinline")
        super().add_ir_module(module)

    def finalize(self) -> None:
        self._finalized = True

    def _get_module_for_linking(self) -> Any:
        whole = self._final_module.clone()
        self._link_into(whole)
        for function in whole.functions:
            if not function.is_declaration and function.linkage == binding.Linkage.external:
                function.linkage = "linkonce_odr"  # so that two kernels may both have it
        return whole

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0


class _Whole(_Library):
    """The library of a long kernel, which Python calls."""

    def finalize(self) -> None:
        self._link_into(self._final_module)
        self._linking_libraries = []
        super().finalize()

    def _optimize_final_module(self) -> None:
        """Optimises once, without Numba's first round, which only serves to save reference counts."""
        builder = self._codegen._pass_builder()
        builder.getModulePassManager().run(self._final_module, builder)


class _Translator(Compiler):
    library_type: type[_Library] = _Unfinished

    def __init__(self, typing: Any, target: Any, _: Any, *rest: Any) -> None:
        library = self.library_type(target.codegen(), "linked")
        library.enable_object_caching()
        super().__init__(typing, target, library, *rest)

    def define_pipelines(self) -> Any:
        [pipeline] = super().define_pipelines()
        pipeline.passes = [each for each in pipeline.passes if each[0].name() not in NEEDLESS_PASSES]
        return [pipeline]


class Finisher(_Translator):
    """Numba's `pipeline_class` for a kernel that allocates nothing."""

    library_type = _Whole


class _Linked(CPUDispatcher):
    def get_call_template(self, args: Any, kws: Any) -> Any:
        return super().get_call_template(tuple(map(widened, args)), kws)


def widened(kind: types.Type) -> types.Type:
    """Returns the type that an argument is compiled for: no literal, and int64 for every integer."""
    kind = types.unliteral(kind)
    return types.int64 if isinstance(kind, types.Integer) else kind


def linked(function: Callable[..., Any], **options: Any) -> Any:
    """Returns a dispatcher for a function that only kernels call. All its integer arguments become int64."""
    return _Linked(function, {}, {"nopython": True, **options}, _Translator)
