"""What the commands print."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from muster.interruption import FAILED
from muster.progress import notice

if TYPE_CHECKING:
    from muster.evaluation.results import Evaluation
    from muster.problems.plan import Plan, Verdict
    from muster.report.comparison import Report
    from muster.runs.folder import Run
    from muster.studies.results import Study

MOST_PROBLEMS = 20
BROKEN_RULE = 1  # an exit status


def number(value: Any) -> str:
    return f"{value:.6g}" if isinstance(value, float) else "" if value is None else str(value)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    shown = Table(*(Column(Text(name), overflow="fold") for name in header), box=box.SIMPLE_HEAD)
    for row in rows:
        shown.add_row(*(Text(number(cell)) for cell in row))  # as Text, so that names are never markup
    console = Console()
    (console if console.is_terminal else Console(width=1000)).print(shown)


def metrics(values: Mapping[str, Any]) -> None:
    for name, value in values.items():
        print(f"{name}: {value:.10g}" if isinstance(value, float) else f"{name}: {value}")


def run(trained: "Run", _: Path | None) -> None:
    if lines := trained.metrics:  # on another machine of a distributed run there are none
        last = lines[-1]
        print(f"Trained {last['update']} updates: {last['decisions']:,} decisions in {last['seconds']:.0f} s.")
        print(f"Best checkpoint by validation: {trained.checkpoint_path()}")


def report(made: "Report", output: Path | None) -> None:
    print(made.lead)
    for each in made.tables:
        print(f"\n{each.title}")
        table(each.header, each.rows)
    if output is not None:
        print(f"Wrote {output / 'report.html'}")


def evaluation(done: "Evaluation", output: Path | None) -> None:
    from muster.report.comparison import report_of

    report(report_of(done, {}), output)


def plan(made: "Plan", output: Path | None) -> None:
    if output is None:
        table(*made.shown())
    print(f"Planned {made.scenario} with {made.method}; the checker passed it.")
    metrics(made.metrics)
    left_out = list(getattr(made, "unassigned", {}).items())
    for task, reason in left_out[:MOST_PROBLEMS]:
        print(f"left out {task}: {reason}")
    if len(left_out) > MOST_PROBLEMS:
        print(f"and {len(left_out) - MOST_PROBLEMS} more, under `unassigned` in the plan")
    if made.metrics.get("success") == 0:
        unfinished = "required tasks are left out" if left_out else "tasks are unfinished at the scenario's `limit`"
        notice(f"warning: some {unfinished}")
    if output is not None:
        print(f"Wrote {output}")


def verdict(given: "Verdict", _: Path | None) -> int:
    if given.valid:
        print("The plan is valid.")
        metrics(given.metrics)
    else:
        print("The plan is not valid:")
    for problem in given.problems[:MOST_PROBLEMS]:
        print(f"  {problem}")
    if len(given.problems) > MOST_PROBLEMS:
        print(f"  and {len(given.problems) - MOST_PROBLEMS} more")
    for warning in given.warnings:
        notice(f"warning: {warning}")
    return 0 if given.valid else BROKEN_RULE


def study(done: "Study", output: Path | None) -> int:
    report(done.report(), output)
    return FAILED if done.failures else 0


def scenarios(drawn: Sequence[object], output: Path | None) -> None:
    print(f"Wrote {len(drawn)} scenarios to {output}")


def written(path: Path, _: Path | None) -> None:
    print(f"Wrote {path}")


def nothing(*_: object) -> None:
    """For a command that prints as it goes."""
