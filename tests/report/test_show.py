import shutil

import pytest
from helpers import ROOT
from PIL import Image, ImageChops

import muster
from muster.worlds.registry import world_type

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
    timeline = world_type(scenario.world).timeline(scenario, plan)
    waits = [span.end - span.start for track in timeline.tracks for span in track.spans if span.activity == "wait"]
    assert sum(waits) / len(scenario.robots) == pytest.approx(plan.metrics["waiting_time"])
    assert max(span.end for track in timeline.tracks for span in track.spans) == pytest.approx(plan.metrics["makespan"])


def test_pictures(planned, tmp_path):
    with Image.open(muster.show(*planned, output=tmp_path / "plan.png")) as picture:
        assert (46, 139, 87) in {colour for _, colour in picture.convert("RGB").getcolors(10**6)}  # work
    with Image.open(muster.show(*planned, output=tmp_path / "plan.gif")) as film:
        first = film.convert("RGB")
        film.seek(film.n_frames // 2)
        assert ImageChops.difference(first, film.convert("RGB")).getbbox()


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on the PATH")
def test_the_page_works_offline_in_a_browser(planned, tmp_path):
    from playwright.sync_api import sync_playwright

    address, errors, requests = muster.show(*planned, output=tmp_path / "plan.html").as_uri(), [], []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(address)

        def places():
            return page.eval_on_selector_all(".robot", "marks => marks.map(mark => mark.getAttribute('cx'))")

        at_start = places()
        slider = page.locator("#time")
        slider.click(position={"x": 0.9 * slider.bounding_box()["width"], "y": 5})  # a day may start late
        assert len(at_start) == len(planned[0].robots)
        assert places() != at_start
        late = page.input_value("#time")
        page.click("#play")
        page.wait_for_function(f"document.getElementById('time').valueAsNumber > {late}")
        assert all(page.locator(f"#gantt .{activity}").count() for activity in ("travel", "wait", "work"))
        assert page.inner_text("h1").startswith(HOSTILE)
        assert HOSTILE in page.locator("#gantt text").all_text_contents()
    assert (errors, requests) == ([], [address])
