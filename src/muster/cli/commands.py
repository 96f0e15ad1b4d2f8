"""Makes a command out of a function of the API, whose signature and docstring declare its flags and its help."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from inspect import Parameter
from pathlib import Path
from typing import Annotated, Any

import cyclopts

# The type that the command line uses for each alias of the API. In Python, these arguments also take objects.
FROM_THE_SHELL: dict[str, Any] = {
    **dict.fromkeys(["DesignLike", "EventsLike", "PathLike", "PlanLike", "RunLike", "ScenarioLike", "Scenarios"], Path),
    **dict.fromkeys(["MethodLike", "Methods", "NetworkLike", "PolicyLike", "Runs", "WorldLike"], str),
    "ConfigLike": Path | None,
}
ONLY_IN_PYTHON = ("stop", "dispatcher", "watch")
SEVERAL_NUMBERS = Annotated[tuple[int, ...], cyclopts.Parameter(consume_multiple=True, show_default=False)]
# This argument is filled with the flags that the command does not declare, which are config fields.
SETTINGS = Annotated[dict[str, object], cyclopts.Parameter(parse=False)]


@dataclass(frozen=True)
class Command:
    """A function of the API, with the function that prints its result."""

    function: Callable[..., Any]
    show: Callable[[Any, Path | None], int | None]  # prints (result, output path); may return an exit status
    positional: int = 1  # the number of leading arguments that are given without a flag
    required: tuple[str, ...] = ()  # the arguments that only the command requires
    flags_of: Callable[..., Any] | None = None  # another function whose arguments and their help the command takes

    def for_the_shell(self) -> Callable[..., int | None]:
        """Returns a wrapper whose signature and docstring cyclopts can turn into flags and help."""
        declared = self.flags_of or self.function
        given = inspect.signature(declared).parameters.values()
        parameters = [self._flag(each, place) for place, each in enumerate(given) if each.name not in ONLY_IN_PYTHON]

        def command(*arguments: Any, settings: dict[str, object] | None = None, **flags: Any) -> int | None:
            if parameters[0].kind is Parameter.VAR_POSITIONAL:
                arguments = (arguments,)
            return self.show(self.function(*arguments, **flags, **settings or {}), flags.get("output"))

        summary, _, _ = inspect.cleandoc(self.function.__doc__ or "").partition("Args:")
        _, heading, help_on_flags = inspect.cleandoc(declared.__doc__ or "").partition("Args:")
        command.__doc__ = f"{summary.strip()}\n\n{heading}{help_on_flags}"
        command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        command.__annotations__ = {each.name: each.annotation for each in parameters}
        return command

    def _flag(self, parameter: Parameter, place: int) -> Parameter:
        if parameter.kind is Parameter.VAR_KEYWORD:
            return Parameter("settings", Parameter.KEYWORD_ONLY, annotation=SETTINGS)
        written, kind = (
            parameter.annotation,
            Parameter.POSITIONAL_ONLY if place < self.positional else Parameter.KEYWORD_ONLY,
        )
        annotation = (
            SEVERAL_NUMBERS if written == "Sequence[int]" else eval(written, self.function.__globals__, FROM_THE_SHELL)
        )
        return parameter.replace(
            kind=Parameter.VAR_POSITIONAL if written in ("Methods", "Runs") else kind,
            annotation=annotation,
            default=Parameter.empty if parameter.name in self.required else parameter.default,
        )
