"""A plan as an animated page, a GIF or a picture."""

from collections.abc import Sequence
from dataclasses import asdict

from muster.files.errors import BrokenPlan
from muster.problems.kinds import KINDS, ProblemKind
from muster.problems.plan import Plan
from muster.problems.scenario import Scenario
from muster.report.pages import ACTIVITY_COLOURS, colours, render

MOST_ROBOTS_IN_A_REPORT = 200


def drawn(kind: ProblemKind, problem: Scenario, given: Plan, suffix: str) -> str | bytes:
    verdict = kind.check(problem, given)
    if not verdict.valid:
        raise BrokenPlan(f"the plan is not valid: {verdict.problems[0]}")
    timeline = kind.timeline(problem, given)
    title = problem.name + (f", planned by {given.method}" if given.method else "")
    if suffix == ".html":
        data = asdict(timeline) | {"colours": colours([track.group for track in timeline.tracks])}
        return render("replay.html", title=title, metrics=verdict.metrics, data=data, activities=ACTIVITY_COLOURS)
    from muster.report.pictures import Picture

    picture = Picture(timeline, f"{title}: {kind.metrics[0]} {verdict.metrics[kind.metrics[0]]:.5g}")
    return picture.gif() if suffix == ".gif" else picture.png()


def first_replay(scenario: Scenario | None, plans: Sequence[Plan]) -> str | bytes | None:
    """The page of the first plan, for a report, unless there is none or drawing it would be slow."""
    if not (scenario and plans) or scenario.world not in KINDS or len(scenario.robots) > MOST_ROBOTS_IN_A_REPORT:
        return None
    return drawn(KINDS[scenario.world], scenario, plans[0], ".html")
