"""What the service turns away, and that it keeps to its own description."""

import subprocess
import sys
from pathlib import Path

import httpx
import pytest
from served import SECRET, Served, meters

from muster.service.guard import MAX_BODY

READS = ("state", "stream", "board", "crews", "plan.json", "plan.xlsx", "plan.geojson", "day.xlsx", "robots/west")
CANCEL = {"events": [{"event": "cancelled", "task": "J6"}]}


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    with Served(meters(tmp_path_factory.mktemp("day")), "--now", "8:00", "--iterations", 5, token=SECRET) as served:
        yield served


def as_a_crew(desk, name):
    return {"Authorization": f"Bearer {desk.get('crews')[name].partition('#token=')[2]}"}


def statuses(desk, headers, paths=READS):
    with httpx.Client(base_url=f"{desk.url}/api/", headers=headers, trust_env=False) as http:
        replies = [*map(http.get, paths), *(http.post(path, json=CANCEL) for path in ("events", "preview", "calls"))]
    assert "J6" in desk.get("state")["open"]
    return {reply.status_code for reply in replies}


@pytest.mark.parametrize("given", [None, "Bearer", "Bearer wrong", f"Bearer {SECRET}x", f"Basic {SECRET}"])
def test_no_token_and_a_wrong_one_are_turned_away(desk, given):
    assert statuses(desk, {"Authorization": given} if given else {}) == {401}


@pytest.mark.parametrize(
    "foreign",
    [
        {"Origin": "http://elsewhere.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Host": "elsewhere.example"},
        {"Host": "elsewhere.example", "Origin": "http://elsewhere.example"},
        {"Host": "localhost.elsewhere.example"},
    ],
)
def test_another_site_is_turned_away_even_with_the_token(desk, foreign):
    assert statuses(desk, {"Authorization": f"Bearer {SECRET}"} | foreign) == {403}


def test_a_crews_token_reaches_only_its_own_work(desk):
    east = as_a_crew(desk, "east/2")
    assert statuses(desk, east, [path.replace("stream", "stream?robot=west") for path in READS]) == {403}
    for event in [
        {"event": "started", "task": "J1"},
        {"event": "started", "task": "J1", "robots": ["east/2"]},
        {"event": "started", "task": "J4", "robots": ["west"]},
        {"event": "started", "task": "J4", "robot": "east/2|west"},
        {"event": "started", "task": "J4", "planned": ["west"]},
        {"event": "out", "robot": "west"},
        {"event": "out", "charger": "yard"},
    ]:
        assert desk.http.post("/api/events", json={"events": [event]}, headers=east).status_code == 403, event
    assert desk.http.post("/api/events", json={"time": "15:00"}, headers=east).status_code == 409

    desk.send({"event": "started", "task": "J1", "id": "wests"})
    own = [{"event": "started", "task": "J4"}, {"event": "undo", "of": "wests"}]
    answer = desk.http.post("/api/events", json={"events": own}, headers=east)
    assert ("west" in answer.text, answer.json()["robots"]["east/2"]["task"]) == (False, "J4")
    assert desk.get("state")["robots"]["west"]["task"] == "J1"
    assert "Flat 4" in desk.http.get("/api/robots/east/2", headers=east).text


def test_a_body_that_is_too_large_is_turned_away_however_it_comes(desk):
    body = b" " * MAX_BODY + b"{}"
    assert [desk.http.post("/api/events", content=each).status_code for each in (body, iter([body]), body[2:])] == [
        413,
        413,
        200,
    ]


def test_any_host_but_loopback_needs_a_token(cli, tmp_path, monkeypatch):
    monkeypatch.delenv("MUSTER_TOKEN", raising=False)
    for flags in (("--host", "192.0.2.1"), ("--names", "desk.example")):
        status, said = cli("serve", meters(tmp_path), *flags)
        assert (status, "needs a token" in said) == (2, True)


def test_schemathesis_finds_no_server_error_and_no_breach_of_the_description(desk, tmp_path):
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{desk.url}/openapi.json", "--checks", "all"]
    command += ["--header", f"Authorization: Bearer {SECRET}", "--max-examples", "15", "--seed", "0"]
    run = subprocess.run([*command, "--exclude-path", "/api/stream"], capture_output=True, text=True, cwd=tmp_path)
    assert run.returncode == 0, run.stdout
