import numpy as np
import pytest
from helpers import ROOT
from PIL import Image, ImageChops

import muster
from muster.evaluation.results import Comparison
from muster.problems.schedule.history import History
from muster.problems.schedule.timetable import Timetable
from muster.report.findings import findings
from muster.worlds.registry import problem_of, world_type

HOSTILE = "</script><b>$x^$"
EXAMPLES = sorted(ROOT.glob("examples/*/scenario.yaml"))


@pytest.fixture(scope="module", params=EXAMPLES, ids=lambda path: path.parent.name)
def planned(request):
    data = muster.load_scenario(request.param).model_dump()
    data["name"] = data["robots"][0]["name"] = data["tasks"][-1]["name"] = HOSTILE
    scenario = muster.load_scenario(data)
    return scenario, muster.plan(scenario, iterations=200)


def test_the_timeline_adds_up_to_the_metrics(planned):
    scenario, plan = planned
    timeline = problem_of(world_type(scenario.world)).timeline(scenario, plan)
    spans = [span for track in timeline.tracks for span in track.spans]
    waits = [span.end - span.start for span in spans if span.activity == "wait"]
    if getattr(scenario, "layout", None):  # there robots also wait on their ways, and give way after the last task
        assert sum(waits) / len(scenario.robots) >= plan.metrics["waiting_time"]
        return
    if any(getattr(robot, "max_duty", None) for robot in scenario.robots):
        times = Timetable(
            History(scenario, plan)
        )  # the metric counts the wait before a duty begins, which is not drawn
        waits += [times.as_driven(state)[0] - state.free for state in times.passages]
    assert sum(waits) / len(scenario.robots) == pytest.approx(plan.metrics["waiting_time"])
    assert max(span.end for span in spans) == pytest.approx(plan.metrics["makespan"])


def test_pictures(planned, tmp_path):
    with Image.open(muster.show(*planned, output=tmp_path / "plan.png")) as picture:
        assert (46, 139, 87) in {colour for _, colour in picture.convert("RGB").getcolors(10**6)}  # work
    with Image.open(muster.show(*planned, output=tmp_path / "plan.gif")) as film:
        first = film.convert("RGB")
        film.seek(film.n_frames // 2)
        assert ImageChops.difference(first, film.convert("RGB")).getbbox()


def test_findings_know_which_way_is_better_and_what_is_not_significant():
    tests = [
        Comparison("a", other, "return", 5, None, p_value, 1, 0, 0) for other, p_value in (("b", 0.01), ("c", 0.3))
    ]
    methods = {label: {"return": np.array([mean])} for label, mean in {"b": 1, "a": 6, "c": 1, "d": 2}.items()}
    assert findings(methods, tests, "return", maximise=True) == (
        "Higher return is better. a has the best mean. It is significantly better (p < 0.05) than b. "
        "It is not significantly better than c. It was not tested against d."
    )
