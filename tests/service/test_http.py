"""The service over HTTP."""

import io
import json
import resource
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime
from itertools import count, islice

import httpx
import openpyxl
import pytest
from helpers import ROOT, job, van
from served import Served, meters

import muster
from muster.service.clock import first_day, time_of_day

QUICK = ("--now", "8:00", "--iterations", 200)
NEW_JOB = {"name": "J7", "position": [53.565, 8.61], "duration": 20, "latest_start": "12:00", "prize": 500}


@pytest.fixture
def desk(tmp_path):
    with Served(meters(tmp_path), *QUICK) as served:
        yield served


def test_lines_are_answered_as_by_the_dispatcher_and_a_preview_counts_for_nothing(desk, tmp_path):
    assert desk.get("robots/east/2")["next"]["task"] == "J4"
    preview = desk.send({"event": "added", "task": NEW_JOB}, path="preview", id=7)
    assert (preview["id"], preview["whom"], preview["calls"]) == (7, ["west"], ["J7"])
    assert [(each["task"], each["change"]) for each in preview["changed"]] == [("J7", "new")]
    refused = desk.send({"event": "cancelled", "task": "J99"}, path="preview")
    assert refused["summary"][0].startswith("This would not count:") and "J99" in refused["summary"][0]
    assert 0 <= preview["cost_difference"] == pytest.approx(preview["differences"]["travel_dist"] / 1000)
    assert "J7" not in desk.get("state")["open"]
    [journal] = (tmp_path / "journals").glob("day-*.jsonl")
    assert not journal.read_text()

    answer = desk.send({"event": "finished", "task": "J9"}, {"event": "added", "task": NEW_JOB})
    assert ([each["index"] for each in answer["rejected"]], "J7" in journal.read_text()) == ([0], True)
    assert answer["changed"][0]["is"]["start"] == pytest.approx(preview["changed"][0]["is"]["start"], abs=0.5)
    assert desk.send({"event": "started", "task": "J1"}, time="8:40")["robots"]["west"]["task"] == "J1"
    assert 520 <= desk.get("state")["time"] < 521
    for body, status in ((b"{", 400), (b'{"evnts": []}', 400), (b'{"time": "soon"}', 409), (b'{"time": NaN}', 400)):
        reply = desk.http.post("/api/events", content=body)
        assert (reply.status_code, [*reply.json()]) == (status, ["error"])

    (tmp_path / "plan.json").write_bytes(desk.http.get("/api/plan.json").content)
    assert muster.check(tmp_path / "day.yaml", tmp_path / "plan.json").valid
    assert "west" in openpyxl.load_workbook(io.BytesIO(desk.http.get("/api/plan.xlsx").content)).sheetnames
    assert len([each for each in desk.get("plan.geojson")["features"] if "about" in each["properties"]]) == 2


def test_lines_that_come_together_share_a_search_and_each_keeps_its_own_rejections(tmp_path):
    def report(number):
        events = [{"event": "at", "robot": "west", "position": [53.55, 8.58 + number / 1e5]}] * (number % 2)
        return desk.send(*events, {"event": "cancelled", "task": f"none-{number}"})

    with Served(meters(tmp_path), *QUICK[:2]) as desk, ThreadPoolExecutor(30) as pool:
        answers = list(pool.map(report, range(30)))
    assert len({answer["time"] for answer in answers}) < 30
    for number, answer in enumerate(answers):
        assert [(each["index"], each["event"]["task"]) for each in answer["rejected"]] == [
            (number % 2, f"none-{number}")
        ]


def test_a_client_that_comes_back_to_the_stream_misses_nothing_even_after_a_restart(desk):
    def cancelled_since(last):
        return (event["task"] for _, message in desk.messages(last) for event in message["events"])

    last, first = next(desk.messages())
    assert (first["events"], [*first["robots"]]) == ([], ["west", "east/2"])
    for task in ("J5", "J6"):
        desk.send({"event": "cancelled", "task": task})
    assert [*islice(cancelled_since(last), 2)] == ["J5", "J6"]
    desk.restart()
    assert [*islice(cancelled_since(last), 2)] == ["J5", "J6"]


def test_a_kill_loses_no_event_that_was_acknowledged(desk):
    acknowledged, enough = [], threading.Event()

    def add_jobs(sender):
        with suppress(httpx.HTTPError, RuntimeError):
            for name in (f"{sender}-{number}" for number in count()):
                desk.send({"event": "added", "task": NEW_JOB | {"name": name}})
                acknowledged.append(name)
                if len(acknowledged) > 20:
                    enough.set()

    with ThreadPoolExecutor(4) as pool:
        pool.map(add_jobs, range(4))
        assert enough.wait(60)
        desk.process.kill()
    desk.restart()
    assert set(acknowledged) <= set(desk.get("state")["open"])


def test_it_stops_without_a_traceback_while_a_stream_is_open(tmp_path, capfd):
    with Served(meters(tmp_path), *QUICK) as desk:
        messages = desk.messages()
        next(messages)
        desk.process.terminate()
        assert [*messages] == []  # the stream is ended, and not cut off
        desk.process.wait(30)
    assert "Traceback" not in capfd.readouterr().err


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux")
def test_a_full_disk_acknowledges_nothing_and_the_service_goes_on_once_there_is_room(desk):
    cancel = {"event": "cancelled", "task": "J6"}
    limits = resource.prlimit(desk.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(desk.process.pid, resource.RLIMIT_FSIZE, (0, limits[1]))
    assert desk.http.post("/api/events", json={"events": [cancel]}).is_server_error
    assert "J6" in desk.get("state")["open"]
    resource.prlimit(desk.process.pid, resource.RLIMIT_FSIZE, limits)
    desk.send(cancel)
    desk.restart()
    assert "J6" not in desk.get("state")["open"]


@pytest.mark.parametrize("example", ["utility", "plant"])
def test_a_simulated_day_lives_obeys_people_and_goes_on_after_a_restart(example, tmp_path):
    scenario, speed = ROOT / "examples" / example / "scenario.yaml", {"utility": 1800, "plant": 600}[example]
    flags = ("--simulate", "--speed", speed, "--iterations", 30, "--log", tmp_path / "day.jsonl")
    with Served(scenario, *flags) as desk:
        board = desk.until("board", lambda board: board["counts"].get("done", 0) >= 2)
        robot = board["scene"]["tracks"][0]["name"]
        assert desk.send({"event": "out", "robot": robot})["robots"][robot]["status"] == "out"
        time.sleep(0.3)
        assert desk.send({"event": "back", "robot": robot})["robots"][robot]["status"] != "out"
        done = desk.get("board")["counts"]["done"]
        desk.restart()
        desk.until("board", lambda board: board["counts"]["done"] >= done + 3)
        (tmp_path / "plan.json").write_bytes(desk.http.get("/api/plan.json").raise_for_status().content)
        assert [each for each in desk.get("state")["alerts"] if each["kind"] == "waiting"] == []
    assert muster.check(scenario, tmp_path / "plan.json").valid
    first = json.loads((tmp_path / "day.jsonl.calls").read_text())["planned"]
    closed = muster.close(scenario, tmp_path / "plan.json", output=tmp_path / "day.xlsx")
    assert closed["Planned"] == f"{len(first)} at first"


@pytest.mark.parametrize(
    ("fields", "shift", "moment", "now", "day"),
    [
        ({}, "08:00-16:00", "03-02 09:30", 570, 2),
        ({}, "08:00-16:00", "03-02 05:30", 330, 2),
        ({}, "08:00-16:00", "03-02 20:00", None, 2),
        ({}, "22:00-06:00 +1d", "03-02 01:00", 1500, 1),
        ({"date": "2026-03-02", "time_zone": "Europe/Berlin"}, "08:00-16:00", "03-02 19:00", 1200, 2),
        ({"date": "2026-03-02", "time_zone": "Europe/Berlin"}, "08:00-16:00", "03-03 09:00", None, 2),
    ],
)
def test_the_clock_is_that_on_the_wall_if_the_scenario_is_for_now(fields, shift, moment, now, day):
    scenario = muster.load_scenario(
        {"world": "schedule", "robots": [van(shifts=shift)], "tasks": [job("a", 1)]} | fields
    )
    wall = datetime.fromisoformat(f"2026-{moment}")
    wall = wall.replace(tzinfo=UTC) if fields else wall.astimezone()
    assert (time_of_day(scenario, wall), first_day(scenario, wall).day) == (now, day)
