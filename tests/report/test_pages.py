"""The replay and the report, in a browser, at the width of a desktop and of a phone."""

import re

import pytest
from helpers import RELEASES, ROOT
from playwright.sync_api import expect

import muster
from muster.problems.reading.times import TimeReader

HOSTILE = "</script><b>$x^$"
CREW = "Northern region maintenance crew {} of the day shift"
# The clocks go forward at 02:00. The cherry picker is on site at 22:20, but the work waits for its break.
NIGHT = {
    "world": "schedule",
    "date": "2026-03-28",
    "time_zone": "Europe/Berlin",
    "robots": [
        {"name": "van", "position": [0, 0], "speed": 1, "available_from": "22:00", "available_until": "6:00 +1d"},
        {
            "name": "picker",
            "position": [0, 0],
            "speed": 0.5,
            "available_from": "22:00",
            "available_until": "6:00 +1d",
            "breaks": "tea 22:25-23:00",
        },
    ],
    "tasks": [{"name": "track", "position": [10, 0], "duration": "5 h", "team_size": 2}],
}
NIGHT_ROUTES = {"van": ["track"], "picker": [{"break": "tea"}, "track"]}
TOTE = {
    "world": "schedule",
    "robots": [{"name": "tug", "position": [0, 0], "speed": 1, "capacity": 2, "battery": "2 h"}],
    "tasks": [
        {"name": "fetch", "position": [10, 0], "duration": 1, "pickup": 1},
        {"name": "drop", "position": [20, 0], "duration": 1, "delivers": "fetch"},
    ],
}
SMALLEST_TEXT = """() => Math.min(...[...document.querySelectorAll('body *')]
    .filter(each => each.checkVisibility() && !each.children.length && each.textContent.trim())
    .filter(each => each.tagName != 'title')
    .map(each => parseFloat(getComputedStyle(each).fontSize) * (each.getScreenCTM?.().a ?? 1)))"""


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    """In the day, 60 crews leave at 07:00 and do their jobs in turn, 10 minutes each. Job 499 is left out."""
    folder, names = tmp_path_factory.mktemp("pages"), [HOSTILE, *(CREW.format(number) for number in range(1, 60))]
    robots = [{"name": name, "position": [0, 0], "speed": 1, "available_from": "7:00"} for name in names]
    tasks = [{"name": f"job-{n}", "position": [n % 60, 0], "duration": 10, "prize": 1} for n in range(500)]
    tasks[65] |= {"after": ["job-59"], "due": "8:00", "latest_start": "12:00", "note": HOSTILE}
    routes = {name: [f"job-{n}" for n in range(number, 499, 60)] for number, name in enumerate(names)}
    day = {"world": "schedule", "name": HOSTILE, "distance_unit": "km", "robots": robots, "tasks": tasks}
    muster.show(day, muster.SchedulePlan(routes=routes), output=folder / "day.html")
    flood = ROOT / "examples" / "flood-relief" / "scenario.yaml"
    muster.show(flood, RELEASES[0] / "plans" / "flood-relief.json", output=folder / "delivery.html")
    hospital = ROOT / "examples" / "hospital" / "scenario.yaml"
    muster.show(hospital, RELEASES[1] / "plans" / "hospital.json", output=folder / "hospital.html")
    muster.show(NIGHT, muster.SchedulePlan(routes=NIGHT_ROUTES), output=folder / "night.html")
    muster.show(TOTE, muster.SchedulePlan(routes={"tug": ["fetch", "drop"]}), output=folder / "tote.html")
    [grid] = muster.generate(world="grid", count=1)
    muster.show(grid, muster.plan(grid, "nearest"), output=folder / "grid.html")
    muster.evaluate(["pretrained", "dispatch"], world="delivery", eval_episodes=8, output=folder / "evaluation")
    return folder


@pytest.fixture(params=[1300, 390])
def visit(request, browser, pages):
    """Opens a page, which must raise no error and fetch nothing."""
    page, faults = browser.new_page(viewport={"width": request.param, "height": 800}, has_touch=True), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda sent: sent.is_navigation_request() or faults.append(sent.url))

    def go_to(name):
        page.goto((pages / name).as_uri())
        return page

    yield go_to
    page.close()
    assert not faults


def set_time(page, text):
    page.fill("#clock", text)
    page.press("#clock", "Enter")


def slider(page):
    return float(page.input_value("#time"))


@pytest.mark.parametrize("name", ["day.html", "delivery.html", "grid.html", "evaluation/report.html"])
def test_a_page_fits_and_its_text_is_readable(visit, name):
    page = visit(name)
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]
    assert page.evaluate(SMALLEST_TEXT) >= 12


def test_one_robots_route_and_itinerary(visit):
    page = visit("day.html")
    assert page.inner_text("h1") == HOSTILE
    assert page.locator("#gantt .name").all_inner_texts()[:3] == [HOSTILE, CREW.format(1), CREW.format(2)]
    page.select_option("#robot", label=CREW.format(5))
    assert [page.locator(part).count() for part in ("#map .route", "#map .robot", ".itinerary:visible")] == [1, 1, 1]
    first = page.locator(".itinerary:visible tbody tr").first
    assert first.locator("button").all_inner_texts() == ["07:00", "07:05", "07:05", "07:15"]
    first.get_by_text("07:15").press("Enter")
    assert slider(page) == 435


def test_a_task_is_found_with_its_team_and_what_it_waits_for(visit):
    page = visit("day.html")
    page.fill("#search", "JOB-65")
    details = page.inner_text("#details")
    assert all(words in details for words in (CREW.format(5), "by 12:00", "job-59 (ends 08:09)", "by 9 min", HOSTILE))
    expect(page.locator("#gantt .chosen.late")).to_have_count(1)
    assert (page.locator("#map .left-out").count(), page.inner_text(".troubles").count("job-")) == (1, 2)
    assert CREW.format(59) in page.locator("#gantt .row", has_text="finishes last").inner_text()
    assert re.fullmatch(r"\d+ km", page.text_content("#map .scale"))


def test_the_axis_stays_in_view(visit):
    page = visit("day.html")
    page.locator("#gantt .row").last.scroll_into_view_if_needed()
    expect(page.locator(".axis").get_by_text("08:00")).to_be_in_viewport()


def test_the_controls_agree(visit):
    page = visit("day.html")
    set_time(page, "7:58 am")
    page.click("#forward")
    assert (page.input_value("#clock"), slider(page)) == ("07:59", 479)
    page.select_option("#speed", "0.1")
    page.click("#play")
    page.wait_for_function("document.getElementById('time').valueAsNumber > 479")
    lane = page.locator("#gantt .lane").nth(1)
    lane.tap(position={"x": 0.1 * lane.bounding_box()["width"], "y": 15})
    assert (page.inner_text("#play"), slider(page) < 479) == ("Pause", True)
    assert re.search(r"job-\d+, 07:\d\d to 07:\d\d", page.inner_text("#bar"))

    set_time(page, "09:30")
    visit("grid.html").go_back()
    hours, minutes = map(int, page.input_value("#clock").split(":"))
    assert slider(page) == 60 * hours + minutes


@pytest.mark.parametrize("visit", [1300], indirect=True)
def test_each_robot_prints_on_a_page_of_its_own(visit):
    def printed():
        return len(re.findall(rb"/Type /Page\b", page.pdf()))

    page = visit("day.html")
    assert 60 < printed() <= 64  # the first have the map and the chart
    page.select_option("#robot", label=CREW.format(59))
    assert printed() == 1


def test_a_delivery_shows_needs_loads_and_outages_at_the_time_shown(visit):
    page = visit("delivery.html")
    site, hauler, amphibian = page.locator("#amounts p").first, *(page.locator(".status").nth(n) for n in (0, -1))
    for time, needs, load in [("0", "needs 1200", 900), ("24", "needs 1050", 750), ("320", "done", 525)]:
        set_time(page, time)
        assert (site.inner_text(), hauler.inner_text()) == (f"mill-lane {needs}", f"load {load}")
    assert "needs" not in page.text_content("#map")
    set_time(page, "130")
    assert amphibian.inner_text().endswith(", out")


def test_choosing_a_site_keeps_the_time_and_paper_says_which_that_is(visit):
    page = visit("delivery.html")
    set_time(page, "100")
    page.locator("#amounts button").first.click()
    assert slider(page) == 100
    page.emulate_media(media="print")
    assert "still needs at step 100" in page.inner_text("#amounts")
    expect(page.locator("#shown-at")).to_be_visible()


def test_a_typed_time_is_in_the_night_and_reads_as_in_a_scenario(visit):
    page, reader = visit("night.html"), TimeReader.of(muster.load_scenario(NIGHT))
    for typed, written, shown in [
        ("01:30", "1:30 +1d", "Sun 29 Mar 01:30"),
        ("330", "3:30 +1d", "Sun 29 Mar 03:30"),
        ("11 pm", "11 pm", "Sat 28 Mar 23:00"),
        ("28:00", "28:00", "Sun 29 Mar 04:00"),
    ]:
        set_time(page, typed)
        assert (slider(page), page.input_value("#clock")) == (reader.read(written), shown)


def test_work_that_waits_for_a_break_says_so(visit):
    page = visit("night.html")
    page.fill("#search", "track")
    assert "Waits for picker (on its break: tea)" in page.inner_text("#details")


def test_a_crews_sheet_is_printed_without_the_job_last_searched_for(visit):
    page = visit("day.html")
    page.fill("#search", "job-65")
    page.select_option("#robot", label=CREW.format(1))
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert "job-65" not in page.text_content("#map")
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    assert "job-65" in page.text_content("#map")


def test_named_places_are_on_the_map(visit):
    labels = visit("hospital.html").locator("#map .place").all_text_contents()
    assert sorted(labels) == ["dock", "kitchen", "lab", "pharmacy", "ward-a", "ward-b"]


def test_load_and_charge_are_drawn_though_nobody_calls_at_a_depot_or_a_charger(visit):
    gauges = visit("tote.html").locator(".strip > div")
    expect(gauges).to_have_count(2)
    for gauge in gauges.all():
        expect(gauge).not_to_have_css("background-color", "rgba(0, 0, 0, 0)")


def test_the_report_says_what_is_best(visit):
    page = visit("evaluation/report.html")
    expected = (
        "Lower makespan is better. pretrained has the best mean. It is significantly better (p < 0.05) than dispatch."
    )
    assert (page.inner_text(".findings"), page.inner_text(".best td")) == (expected, "pretrained best")
