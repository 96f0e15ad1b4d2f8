"""`show`: a plan as an animated page, a GIF or a picture."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from muster.files.claims import claim_file
from muster.files.errors import BrokenPlan
from muster.files.writing import write_atomic
from muster.report.pages import ACTIVITY_COLOURS, colours, render
from muster.worlds.loading import ScenarioLike, files_of, load_plan, load_scenario
from muster.worlds.registry import BUILT_IN, world_type
from muster.worlds.scenario import Plan, Scenario

MOST_ROBOTS_IN_A_REPORT = 200


def show(scenario: ScenarioLike, plan: str | Path | Plan, *, output: str | Path, force: bool = False) -> Path:
    """Draws a valid plan, with a map and a Gantt chart, into an .html, .gif or .png file."""
    path, problem = Path(output), load_scenario(scenario)
    claim_file(path, force, (".html", ".gif", ".png"), files_of(problem, plan))
    write_atomic(path, _drawn(problem, load_plan(plan, problem), path.suffix.lower()))
    return path


def _drawn(problem: Scenario, given: Plan, suffix: str) -> str | bytes:
    world = world_type(problem.world)
    verdict = world.check(problem, given)
    if not verdict.valid:
        raise BrokenPlan(f"the plan is not valid: {verdict.problems[0]}")
    timeline = world.timeline(problem, given)
    title = problem.name + (f", planned by {given.method}" if given.method else "")
    if suffix == ".html":
        data = asdict(timeline) | {"colours": colours([track.group for track in timeline.tracks])}
        return render("replay.html", title=title, metrics=verdict.metrics, data=data, activities=ACTIVITY_COLOURS)
    from muster.report.pictures import Picture

    picture = Picture(timeline, f"{title}: {world.metric} {verdict.metrics[world.metric]:.5g}")
    return picture.gif() if suffix == ".gif" else picture.png()


def first_replay(scenario: Scenario | None, plans: Sequence[Plan]) -> str | bytes | None:
    """The page of the first plan, for a report, unless there is none or drawing it would be slow."""
    if not (scenario and plans) or scenario.world not in BUILT_IN or len(scenario.robots) > MOST_ROBOTS_IN_A_REPORT:
        return None
    return _drawn(scenario, plans[0], ".html")
