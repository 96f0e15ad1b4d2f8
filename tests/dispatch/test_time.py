"""Wrong times, and clock times that do not name their day."""

import pytest
from helpers import CASES, ROOT, job, van

import muster

LIVE = CASES / "live"
DAY = {"world": "schedule", "robots": [van()], "tasks": [job("a", 10, 5), job("b", 20, 5)]}


def test_the_next_right_line_is_answered_at_its_own_time(answers, tmp_path):
    last = answers("wrong-clock/f.yaml", "wrong-clock/lines.jsonl", log=tmp_path / "log.jsonl")[-1]
    assert last["time"] == 21
    assert "void, so send again those that are true: 'a' seen at 20000" in last["alerts"][0]["message"]
    with muster.LiveDay(LIVE / "wrong-clock" / "f.yaml", log=tmp_path / "log.jsonl", iterations=5) as live:
        assert live.update(30)["time"] == 30
    assert muster.plan(LIVE / "wrong-clock" / "f.yaml", events=tmp_path / "log.jsonl", iterations=5).now == 21


def test_a_void_event_stays_void_when_its_time_comes_but_can_be_sent_again():
    live, cancelled = muster.LiveDay(DAY, iterations=5), {"time": 500, "event": "cancelled", "task": "a", "id": "x"}
    for time, events in ((500, [cancelled]), (20, []), (21, []), (600, [])):
        live.update(time, events)
    assert "a" in live.snapshot().open
    live.update(600, [cancelled])
    assert "a" not in live.snapshot().open


def test_one_time_that_is_far_too_early_loses_nothing():
    live = muster.LiveDay(DAY, iterations=5)
    live.update(500, [{"event": "cancelled", "task": "a"}])
    assert live.update(5, [{"event": "cancelled", "task": "b"}])["time"] == 5
    assert "'b' cancelled at 5" in live.update(501)["alerts"][0]["message"]
    assert live.snapshot().open == {"b"}


def test_a_clock_that_is_wrong_in_every_other_line_voids_only_its_own_events():
    live = muster.LiveDay(DAY, iterations=5)
    for time, task in ((9000, "a"), (20, "b"), (9001, "a")):
        live.update(time, [{"event": "cancelled", "task": task}])
    assert (live.update(21)["time"], live.snapshot().open) == (21, {"a"})


def test_a_line_that_was_only_held_up_voids_nothing():
    live = muster.LiveDay(DAY, iterations=5)
    live.update(100, [{"event": "cancelled", "task": "a"}])
    answer = live.update(95, [{"event": "cancelled", "task": "b"}])
    assert (answer["time"], answer["alerts"], live.snapshot().open) == (100, [], set())


def test_an_absurd_time_is_rejected():
    live = muster.LiveDay(DAY, iterations=5)
    live.update(5)
    with pytest.raises(muster.InputError, match="found 1700000000, but the day is at 5"):
        live.update(1.7e9)
    assert live.update(None, [{"time": 1.7e9, "event": "cancelled", "task": "a"}])["rejected"]
    assert live.time == 5


def test_a_clock_time_is_on_the_day_that_has_been_reached(answers):
    week, wednesday = ROOT / "examples" / "week" / "scenario.yaml", 2 * 1440
    answer = answers(week, "wednesday/1.in")[-1]
    assert (answer["time"], answer["robots"]["early crew"]["status"]) == (wednesday + 540, "out")
    assert answer["next"]["early crew"]["leave"] >= wednesday + 720
    log = [
        {"time": "2026-03-04 08:00", "event": "out", "robot": "late crew"},
        {"time": "9:00", "event": "back", "robot": "late crew"},
    ]
    assert muster.plan(week, events=log, now="10:00", iterations=5).now == wednesday + 600


def test_the_clock_goes_on_past_midnight():
    live = muster.LiveDay(DAY | {"robots": [van(available_from="6:00")]}, iterations=5)
    live.update("23:50")
    assert live.update("0:10", [{"time": "23:58", "event": "out", "robot": "van", "until": "2:00"}])["time"] == 1450
    assert live.snapshot().next["van"].leave == 1560


def test_an_afternoon_without_its_pm_is_refused(tmp_path):
    day, log = LIVE / "afternoon" / "d.yaml", LIVE / "afternoon" / "log.csv"
    header, *rows = log.read_text().splitlines()
    (tmp_path / "sorted.csv").write_text("\n".join([header, rows[-1], *rows[:-1]]))
    for each in (log, tmp_path / "sorted.csv"):
        with pytest.raises(muster.InputError, match=r"'1:05' is hours before every shift.*Write 13:05"):
            muster.plan(day, events=each)
    live = muster.LiveDay(day, iterations=5)
    live.update("12:40")
    with pytest.raises(muster.InputError, match="Write 13:05"):
        live.update("1:05")
    assert "rejected" not in live.update("12:41", [{"time": "5:30 AM", "event": "out", "robot": "A"}])


def test_a_week_of_nights_needs_no_dates():
    nights = [
        {"available_from": f"2026-03-0{day} 22:00", "available_until": f"2026-03-0{day + 1} 6:00"} for day in (2, 3, 4)
    ]
    live = muster.LiveDay(DAY | {"date": "2026-03-02", "robots": [van(shifts=nights)]}, iterations=5)
    times = [live.update(time)["time"] / 60 for time in ("22:00", "1:00", "22:00", "23:00", "5:45")]
    assert times == [22, 25, 46, 47, 53.75]
