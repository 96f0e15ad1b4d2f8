"""Prints the result of each command. A function that returns a number gives the command's exit status."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from muster.interruption import FAILED
from muster.progress import notice, printable

if TYPE_CHECKING:
    from muster.evaluation.results import Evaluation
    from muster.problems.plan import Plan, Verdict
    from muster.report.comparison import Report
    from muster.report.summary import PlanSummary
    from muster.runs.folder import Run
    from muster.simulation.rehearsal import Rehearsal
    from muster.studies.results import Study

MOST_PROBLEMS, MOST_CHANGES, MOST_LISTED = 20, 50, 8
BROKEN_RULE = 1  # the exit status when a plan or a simulated day breaks a rule


def say(line: str) -> None:
    print(printable(line))


def number(value: Any) -> str:
    return f"{value:.6g}" if isinstance(value, float) else "" if value is None else str(value)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    shown = Table(*(Column(Text(printable(name)), overflow="fold") for name in header), box=box.SIMPLE_HEAD)
    for row in rows:
        shown.add_row(*(Text(printable(number(cell))) for cell in row))  # Text keeps names from being markup.
    console = Console(width=None if Console().is_terminal else 1000)
    with console.capture() as drawn:  # On a closed pipe rich would exit with 1, which here means a broken rule.
        console.print(shown)
    print(drawn.get(), end="")


def metrics(values: Mapping[str, Any]) -> None:
    for name, value in values.items():
        say(f"{name}: {value:.10g}" if isinstance(value, float) else f"{name}: {value}")


def run(trained: "Run", _: Path | None) -> None:
    if lines := trained.metrics:  # In a distributed run, only the first machine has the metrics.
        last = lines[-1]
        say(f"Trained {last['update']} updates: {last['decisions']:,} decisions in {last['seconds']:.0f} s.")
        say(f"Best checkpoint by validation: {trained.checkpoint_path()}")


def report(made: "Report", output: Path | None) -> None:
    say(made.lead)
    say(made.findings)
    for each in made.tables:
        say(f"\n{each.title}")
        table(each.header, each.rows)
    if output is not None:
        say(f"Wrote {output / 'report.html'}")


def evaluation(done: "Evaluation", output: Path | None) -> None:
    from muster.report.comparison import report_of

    report(report_of(done, {}), output)


def plan(made: "Plan", output: Path | None) -> None:
    from muster.problems.kinds import KINDS
    from muster.problems.units import rounded
    from muster.report.summary import PlanSummary

    scenario = made._subject.scenario
    kind = KINDS.get(scenario.world) if scenario else None
    summary = PlanSummary.of(kind, scenario, made, is_checked=True) if kind and scenario and kind.programme else None
    if output is None:
        table(*_itineraries(summary) if summary else (made.sheet_header(), made.sheet_rows()))
    say(f"Planned {made.scenario} with {made.method}; the checker passed it.")
    if summary:
        _summary(summary)
    else:
        figures = made.metrics | made.statistics.stated()
        metrics({name: rounded(value) if isinstance(value, float) else value for name, value in figures.items()})
    if made.metrics.get("success") == 0:
        is_unassigned = getattr(made, "unassigned", None)
        what = "required tasks are left out" if is_unassigned else "tasks are unfinished at the scenario's `limit`"
        notice(f"warning: some {what}")
    if output is not None:
        say(f"Wrote {output}")


def _itineraries(summary: "PlanSummary") -> tuple[Sequence[str], Iterable[Sequence[object]]]:
    from muster.report.itineraries import itinerary_sheet

    itineraries = summary.programme.itineraries if summary.programme else []
    sheet = itinerary_sheet(itineraries, summary.units).without("place", "note")
    return sheet.header, sheet.as_text(summary.units)


def _summary(summary: "PlanSummary") -> None:
    """Prints the plan's key facts, and then the start of each list that needs attention, such as the late jobs."""
    programme, at = summary.programme, summary.units.at
    assert programme
    print()
    for name, text in summary.facts().items():
        say(f"{name + ':':<10} {text}")
    late = sorted((job for job in programme.jobs if job.late), key=lambda job: -job.late)
    left_out = sorted(programme.left_out, key=lambda job: (not job.is_required, not job.was))
    lists = [
        [f"at {at(time)}, {words}" for time, words in programme.news[::-1]],
        [f"changed {change.job}: {change.words}" for change in programme.changes],
        [f"late {job.name}: by {summary.units.lasting(job.late)}" for job in late],
        [f"left out {job.name}: {job.reason}" for job in left_out],
    ]
    for lines, most in zip(lists, (MOST_LISTED, MOST_CHANGES, MOST_LISTED, MOST_LISTED)):
        for line in [""] * bool(lines) + lines[:most]:
            say(line)
        if len(lines) > most:
            say(f"and {len(lines) - most} more, which `muster show` lists on a page")


def closing(facts: Mapping[str, str], output: Path | None) -> None:
    for name, text in facts.items():
        say(f"{name + ':':<10} {text}")
    say(f"Wrote {output}")


def rehearsal(day: "Rehearsal", _: Path | None) -> int:
    from muster.report.simulated_day import facts_of

    for name, text in facts_of(day).items():
        say(f"{name + ':':<8} {text}")
    lists = {
        "left out": [f"{task}: {why}" for task, why in day.unassigned.items()],
        "false:": day.false,
        "stuck:": day.stuck,
    }
    for title, lines in lists.items():
        for line in lines[:MOST_PROBLEMS]:
            say(f"{title} {line}")
        if len(lines) > MOST_PROBLEMS:
            say(f"and {len(lines) - MOST_PROBLEMS} more")
    return BROKEN_RULE if day.false or day.stuck else 0


def verdict(given: "Verdict", _: Path | None) -> int:
    if given.valid:
        say("The plan is valid.")
        metrics(given.metrics)
        if given._units.has_clock:
            say(f"It finishes at {given._units.at(given.metrics['makespan'])}.")
        if given.changed is not None:
            _differences(given)
    else:
        say("The plan is not valid:")
    for problem in given.problems[:MOST_PROBLEMS]:
        say(f"  {problem}")
    if len(given.problems) > MOST_PROBLEMS:
        say(f"  and {len(given.problems) - MOST_PROBLEMS} more")
    for warning in given.warnings:
        notice(f"warning: {warning}")
    return 0 if given.valid else BROKEN_RULE


def _differences(given: "Verdict") -> None:
    from muster.problems.schedule.differences import in_words

    say(f"Changed against the earlier plan: {len(given.changed or ())}")
    for change in given.changed or ():
        say(f"changed {change.task}: {in_words(change, given._units)}")
    is_known = given.cost_difference is not None
    say(
        f"cost difference: {given.cost_difference:+.10g}"
        if is_known
        else "The earlier plan no longer fits, and states no cost."
    )


def study(done: "Study", output: Path | None) -> int:
    report(done.report(), output)
    return FAILED if done.failures else 0


def scenarios(drawn: Sequence[object], output: Path | None) -> None:
    say(f"Wrote {len(drawn)} scenarios to {output}")


def written(path: Path, _: Path | None) -> None:
    say(f"Wrote {path}")


def nothing(*_: object) -> None:
    """Prints nothing, for a command that prints as it goes."""
