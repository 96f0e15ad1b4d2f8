"""What a page shows at any moment is what the checker's state is then."""

import json
import math

import pytest
from helpers import ROOT, job, van
from playwright.sync_api import expect

import muster
from muster.problems.schedule.day.effects import apply
from muster.problems.schedule.day.events import Event, in_order
from muster.problems.schedule.day.state import DayState
from muster.problems.schedule.timeline import timeline

FACTORY, WEEK = (ROOT / "examples" / name / "scenario.yaml" for name in ("factory", "week"))
SHOWN = """times => times.map(time => {
    const pools = [...document.querySelectorAll(".holders")];
    seek(time);
    return {
        robots: scene.tracks.map(track => [track.name, valuesAt(track.path, time), gaugesText(track)]),
        holders: Object.fromEntries(pools.map(each => [each.dataset.pool, each.textContent])),
        done: [...tasks.values()].filter(isDone).map(site => site.name),
    };
})"""
DOCK = {
    "world": "schedule",
    "resources": {"dock": 1},
    "places": {"yard": [0, 0], "gate": [10, 0]},
    "chargers": [{"name": "bay", "position": "gate", "duration": 1}],
    "robots": [van("one", position="yard"), van("two", position="yard")],
    "tasks": [
        {"name": "first", "position": "gate", "duration": 11, "uses": {"dock": 1}},
        {"name": "second", "position": "gate", "duration": 5, "uses": {"dock": 1}},
        job("third", 20, after=[{"task": "first", "min": 5, "max": 30}]),
    ],
}


@pytest.fixture
def visit(browser, tmp_path):
    page, faults = browser.new_page(viewport={"width": 1280, "height": 700}, has_touch=True), []
    page.on("pageerror", lambda error: faults.append(error))

    def go_to(scenario, plan):
        page.goto(muster.show(scenario, plan, output=tmp_path / "page.html", force=True).as_uri())
        return page

    yield go_to
    page.close()
    assert not faults


@pytest.fixture(scope="module")
def shift():
    return muster.plan(FACTORY, iterations=300)


def events_of(plan):
    """As a fleet would report them that does just what the plan says."""
    events = {}
    for robot, route in plan.routes.items():
        for entry in route:
            sort, name = entry.key
            team = plan.teams()[name] if sort == "task" else [robot]
            for kind, time in (("started", entry.start), ("finished", entry.finish)):
                events[kind, time, name, *team] = Event.model_validate(
                    {"time": time, "event": kind, sort: name, "robots": team}
                )
    return in_order(events.values())


@pytest.mark.parametrize("now", [None, 450])
def test_places_loads_charges_and_holders_are_those_of_the_state_after_each_event(visit, shift, now):
    scenario = muster.load_scenario(FACTORY)
    log = [event for event in events_of(shift) if event.time <= (now or 0)]
    plan = muster.plan(scenario, start=shift, events=log, now=now and "7:30", iterations=50) if now else shift
    events, day = events_of(plan), DayState(scenario)
    page = visit(scenario, plan)
    assert float(page.input_value("#time")) == (now or 360)
    moments = sorted({event.time for event in events})
    for time, shown in zip(moments, page.evaluate(SHOWN, moments)):
        due = [event for event in events if event.time == time]
        for event in due:
            apply(day, event)
        assert sorted(shown["done"]) == sorted(name for name, work in day.work.items() if work.is_done)
        for name, point, gauges in shown["robots"]:
            track = day.tracks[name]
            if track.robot.capacity and time > moments[0]:
                goods = f" ({', '.join(track.cargo.picked)})" * bool(track.cargo.picked)
                assert gauges.startswith(f"load {sum(track.cargo.amounts.values()):g}{goods},")
            if any(name in event.team for event in due):
                assert point == pytest.approx(list(track.place.point))
                assert float(gauges.split()[-1][:-1]) == pytest.approx(day.charge_at(track, time), abs=0.51)
            for pool in [track.call.cause.charge] if track.call else day.task_in(track.work).uses if track.work else ():
                assert name in shown["holders"][pool].partition(";")[0]


def test_a_queue_a_pile_of_jobs_and_a_lag_are_shown(visit):
    routes = {"one": ["first", "third"], "two": [{"task": "second", "start": 21}]}
    page = visit(DOCK, muster.SchedulePlan(routes=routes))
    assert "gate, bay" in page.locator("#map .place").all_text_contents()
    assert page.evaluate(SHOWN, [15])[0]["holders"]["dock"] == "held by one (first); queuing: two (second)"
    page.locator("#map .site", has_text="2 tasks").dispatch_event("click")
    page.locator("#details").get_by_text("second").click()
    assert "Waits for dock, for 11, behind first" in page.inner_text("#details")
    page.fill("#search", "third")
    assert "Window start 5 to 30 after first ends" in page.inner_text("#details")


def test_a_pickup_leads_to_its_drop_and_every_column_is_in_reach(visit, shift):
    page = visit(FACTORY, shift)
    page.fill("#search", "get 1")
    page.locator("#details").get_by_text("put 1").click()
    assert "Goods from get 1" in page.inner_text("#details")
    expect(page.locator("#map .move")).to_have_count(1)
    for robot in ("cart-1", "tug-1"):
        page.select_option("#robot", label=robot)
        assert page.locator(".itinerary:visible .table").evaluate("table => table.scrollWidth <= table.clientWidth")


def test_a_zoomed_chart_follows_the_time(visit, shift):
    page = visit(FACTORY, shift)
    page.select_option("#zoom", "8")
    for time in (500, 400):
        page.evaluate("seek", time)
        chart, cursor = (page.locator(part).bounding_box() for part in (".chart", "#cursor"))
        assert chart["x"] < cursor["x"] < chart["x"] + chart["width"]


def test_a_week_has_weekdays_and_one_day_can_be_chosen_typed_and_printed(visit):
    page = visit(WEEK, plan := muster.plan(WEEK, iterations=300))
    assert "Tue" in page.inner_text(".axis")
    page.fill("#search", "site 3")
    assert "Mon 2 Mar 08:00 to Mon 2 Mar 16:00 or Tue 3 Mar 08:00 to Tue 3 Mar 16:00" in page.inner_text("#details")
    page.fill("#clock", "tuesday")
    page.press("#clock", "Enter")
    assert (page.input_value("#day"), page.input_value("#clock")[:9]) == ("1", "Tue 3 Mar")
    page.emulate_media(media="print")
    printed = page.locator("tr:visible", has=page.get_by_text("job", exact=True)).locator(".subject").all_inner_texts()
    assert sorted(printed) == sorted(name for name, start in plan.starts().items() if start // 1440 == 1)
    assert {*page.locator("tr.day:visible").all_inner_texts()} == {"Tue 3 Mar"}


def test_a_played_day_shows_jobs_as_they_come_in_and_legs_as_they_were_driven(visit):
    [day] = muster.generate(world="schedule", family="live-day", count=1)
    plan, tasks = muster.plan(day, "auction"), {task.name: task for task in day.tasks}
    for track, robot in zip(timeline(day, plan).tracks, day.robots):
        for (then, *here), (time, *there) in zip(track.path, track.path[1:]):
            assert math.dist(here, there) <= robot.speed * (time - then) + 1e-3
        assert all(span.start >= tasks[span.target].known_at - 1e-6 for span in track.spans if span.target in tasks)
    driven = sum(
        math.dist(a[1:], b[1:]) for track in timeline(day, plan).tracks for a, b in zip(track.path, track.path[1:])
    )
    assert driven == pytest.approx(plan.metrics["travel_dist"], rel=1e-4)
    page = visit(day, plan)
    for time in (day.first_available + 30, day.first_available + 200):
        page.evaluate("seek", time)
        assert page.locator("#map [data-task][visibility=visible]").count() == sum(
            each.known_at <= time for each in day.tasks
        )
    overrun = next(name for name in plan.starts() if tasks[name].takes > tasks[name].duration + 1)
    page.fill("#search", overrun)
    assert "for an estimate of" in page.inner_text("#details")
    expect(page.locator(f".overrun[title^='{overrun} overruns']").first).to_be_attached()


@pytest.fixture
def replan():
    tasks = [job(name, x, 10, latest_start=60, prize=100) for name, x in (("a", 1), ("b", 2), ("c", 3), ("d", 4))]
    day = {"world": "schedule", "robots": [van()], "tasks": [*tasks, job("far", 900, latest_start=5, prize=1)]}
    log = [
        {"time": 62, "event": "started", "task": "a"},
        {"time": 63, "event": "cancelled", "task": "b"},
        {"time": 70, "event": "finished", "task": "a"},
        {"time": 71, "event": "edited", "task": "d", "latest_start": 200},
    ]
    return day, muster.plan(day, iterations=50), log


def test_a_replan_says_what_happened_and_what_became_of_each_job(visit, replan):
    day, morning, log = replan
    page = visit(day, muster.plan(day, start=morning, events=log, iterations=50))
    facts, lists = page.inner_text(".facts"), page.inner_text("#troubles")
    assert all(words in facts for words in ("1 done, 1 planned, 2 left out", "1 task, by 2", "1 cancelled, 1 dropped"))
    parts = (
        "What happened",
        "b was cancelled",
        "Dropped, though promised",
        "c: was van",
        "b: cancelled",
        "not promised",
        "far:",
    )
    assert [lists.index(part) for part in parts] == sorted(lists.index(part) for part in parts)
    page.emulate_media(media="print")
    assert sorted(line[:1] for line in page.locator(".lost li").all_inner_texts()) == ["b", "c"]


@pytest.mark.parametrize("by_touch", [False, True])
def test_a_card_returns_you_to_your_place(visit, replan, by_touch):
    day, morning, log = replan
    page = visit(day, muster.plan(day, start=morning, events=log, iterations=50))
    link = page.locator("#troubles").get_by_text("far", exact=True)
    link.scroll_into_view_if_needed()
    scrolled = page.evaluate("scrollY")
    link.tap() if by_touch else link.press("Enter")
    expect(page.locator("#details")).to_be_in_viewport()
    page.tap("#close") if by_touch else page.keyboard.press("Escape")
    expect(page.locator("#details")).to_be_hidden()
    expect(link).to_be_focused()
    assert page.evaluate("scrollY") == scrolled > 0


def test_the_summary_has_no_raw_metrics_and_counts_a_start_after_its_window(replan, cli, tmp_path):
    day, morning, log = replan
    for name, data in {"day": day, "morning": morning.model_dump(mode="json"), "log": log}.items():
        (tmp_path / f"{name}.json").write_text(json.dumps(data))
    files = ("--start", tmp_path / "morning.json", "--events", tmp_path / "log.json")
    _, said = cli("plan", tmp_path / "day.json", *files, "--iterations", 50)
    assert ("late a: by 2" in said, "at 63, b was cancelled" in said, "time_cost" in said) == (True, True, False)
