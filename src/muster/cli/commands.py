"""Makes a command out of a function of the API, whose signature and docstring declare its flags and its help."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from inspect import Parameter
from pathlib import Path
from typing import Annotated, Any

import cyclopts

# What the shell gives, where the API also takes objects.
FROM_THE_SHELL: dict[str, Any] = {
    **dict.fromkeys(["DesignLike", "EventsLike", "PathLike", "PlanLike", "RunLike", "ScenarioLike", "Scenarios"], Path),
    **dict.fromkeys(["MethodLike", "Methods", "NetworkLike", "PolicyLike", "Runs", "WorldLike"], str),
    "ConfigLike": Path | None,
}
ONLY_IN_PYTHON = ("stop", "dispatcher", "watch")
SEVERAL_NUMBERS = Annotated[tuple[int, ...], cyclopts.Parameter(consume_multiple=True, show_default=False)]
# Filled from the flags that no command declares.
SETTINGS = Annotated[dict[str, object], cyclopts.Parameter(parse=False)]


@dataclass(frozen=True)
class Command:
    function: Callable[..., Any]
    show: Callable[[Any, Path | None], int | None]  # gets the result and the output, and may give an exit status
    positional: int = 1  # how many of the first arguments have no flag
    required: tuple[str, ...] = ()  # beside those that the function requires
    flags_of: Callable[..., Any] | None = None  # a function whose arguments it shares

    def for_the_shell(self) -> Callable[..., int | None]:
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
