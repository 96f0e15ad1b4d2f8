"""`show`: a plan as an animated page, a GIF or a picture."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from muster.files.errors import BrokenPlan
from muster.files.writing import claim_file, write_atomic
from muster.report.pages import ACTIVITY_COLOURS, colours, render
from muster.worlds.loading import ScenarioLike, load_plan, load_scenario
from muster.worlds.registry import BUILT_IN, world_type
from muster.worlds.scenario import Plan, Scenario

MOST_ROBOTS_IN_A_REPORT = 200


def show(scenario: ScenarioLike, plan: str | Path | Plan, *, output: str | Path, force: bool = False) -> Path:
    """Draws a valid plan, with a map and a Gantt chart, into an .html, .gif or .png file."""
    path = Path(output)
    claim_file(path, force, (".html", ".gif", ".png"))
    problem = load_scenario(scenario)
    world, given = world_type(problem.world), load_plan(plan, problem)
    verdict = world.check(problem, given)
    if not verdict.valid:
        raise BrokenPlan(f"the plan is not valid: {verdict.problems[0]}")
    timeline = world.timeline(problem, given)
    title = problem.name + (f", planned by {given.method}" if given.method else "")
    if path.suffix.lower() == ".html":
        data = asdict(timeline) | {"colours": colours([track.group for track in timeline.tracks])}
        write_atomic(
            path, render("replay.html", title=title, metrics=verdict.metrics, data=data, activities=ACTIVITY_COLOURS)
        )
    else:
        from muster.report.pictures import Picture

        picture = Picture(timeline, f"{title}: {world.metric} {verdict.metrics[world.metric]:.5g}")
        write_atomic(path, picture.gif() if path.suffix.lower() == ".gif" else picture.png())
    return path


def save_replay(scenario: Scenario | None, plans: Sequence[Plan], path: Path) -> bool:
    """Draws the first plan for a report, unless there is none or drawing it would be slow."""
    if not (scenario and plans) or scenario.world not in BUILT_IN or len(scenario.robots) > MOST_ROBOTS_IN_A_REPORT:
        return False
    show(scenario, plans[0], output=path, force=True)
    return True
