"""Against a real OSRM on loopback, where there is one, and against a stand-in that can be made to fail."""

import json
import math
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit
from urllib.request import urlopen

import numpy as np
import pytest
from monaco import day_in_monaco
from osrm import OSRM, prepared, serving

import muster
from muster.problems.schedule.roads import ways
from muster.problems.schedule.roads.protocols import decoded


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


def restart():
    """Only what is on disk is left."""
    ways._road_map.cache_clear()


class Town(BaseHTTPRequestHandler):
    """Its streets make a grid. Northward they take twice as long, and none leads beyond latitude 2."""

    def log_message(self, *_):
        pass

    def way(self, origin, goal):
        north, east = (100_000 * (b - a) for a, b in zip(origin, goal))
        if goal[0] > 2 > origin[0]:
            return None, None
        return abs(north) + abs(east), (abs(north) + max(north, 0) + abs(east)) / self.server.speed

    def answer(self, status, content):
        self.server.asked += 1
        time.sleep(self.server.delay)
        status, content = self.server.failure or (status, content)
        self.send_response(status)
        self.end_headers()
        self.wfile.write(content.encode() if isinstance(content, str) else json.dumps(content).encode())

    def do_GET(self):
        url = urlsplit(self.path)
        points = [[*map(float, each.split(","))][::-1] for each in url.path.split("/")[-1].split(";")]
        if "/route/" in url.path:
            return self.answer(200, {"routes": [{"geometry": "_c`|@_c`|@"}]})
        query = {name: values[0].split(";") for name, values in parse_qs(url.query).items()}
        origins, goals = (
            [points[int(n)] for n in query.get(side, range(len(points)))] for side in ("sources", "destinations")
        )
        if len(origins) * len(goals) > self.server.most:
            return self.answer(400, {"code": "TooBig", "message": "Too many table coordinates"})
        cells = [[self.way(origin, goal) for goal in goals] for origin in origins]
        tables = {
            name: [[cell[n] for cell in row] for row in cells] for n, name in enumerate(["distances", "durations"])
        }
        return self.answer(200, tables | {"sources": [{"location": [lon, min(lat, 3)]} for lat, lon in origins]})

    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        points = {
            name: [(each["lat"], each["lon"]) for each in asked.get(name, ())]
            for name in ("sources", "targets", "locations")
        }
        if self.path == "/locate":
            return self.answer(
                200, [{"edges": [{"correlated_lat": a, "correlated_lon": b}]} for a, b in points["locations"]]
            )
        cells = [[self.way(origin, goal) for goal in points["targets"]] for origin in points["sources"]]
        rows = [[{"distance": metres and metres / 1000, "time": seconds} for metres, seconds in row] for row in cells]
        return self.answer(200, {"sources_to_targets": rows, "trip": {"legs": [{"shape": "_c`|@_c`|@"}]}})


@pytest.fixture
def town():
    with ThreadingHTTPServer(("127.0.0.1", 0), Town) as server:
        vars(server).update(speed=10, asked=0, delay=0, failure=None, most=math.inf)
        server.address = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def day_in(town, sort="osrm", tasks=None, van=None, **server):
    tasks = tasks or [{"name": "north", "position": [1.01, 1.0], "duration": 60}]
    day = {"world": "schedule", "coordinates": "latlon", "time_unit": "seconds", "roads": {sort: town.address} | server}
    return day | {"robots": [{"name": "van", "position": [1.0, 1.0]} | (van or {})], "tasks": tasks}


def scattered(count, seed=0, **fields):
    points = np.random.default_rng(seed).uniform(1, 1.02, (count, 2)).round(5).tolist()
    return [{"name": f"t{n}", "position": point, "duration": 30} | fields for n, point in enumerate(points)]


@pytest.mark.parametrize("sort", ["osrm", "valhalla"])
def test_times_and_distances_both_come_from_the_server(town, sort):
    plan = muster.plan(day_in(town, sort), iterations=5)
    assert (plan.routes["van"][0].start, plan.makespan, plan.travel_dist) == pytest.approx((200, 360, 2000))


def test_a_stated_speed_has_no_say_and_a_profile_has_its_own_server(town, capsys):
    day = day_in(town, van={"speed": 3, "profile": "slow"}) | {"profiles": {"slow": {"osrm": town.address}}}
    assert muster.plan(day | {"roads": None, "time_unit": "minutes"}, iterations=5).makespan == pytest.approx(65)
    assert "not their `speed`" in capsys.readouterr().err


@pytest.mark.parametrize("seed", range(6))
def test_the_search_and_the_checker_agree_under_other_rules(town, seed):
    """`plan` holds its own cost against the checker's."""
    lunch = {"name": "lunch", "duration": 100, "release": 300, "latest_start": 900}
    van = {"count": 2, "capacity": 3, "battery": {"capacity": 9000, "per_distance": 1}, "breaks": [lunch]}
    van["returns"] = seed < 3
    day = day_in(town, tasks=scattered(12, seed, delivery=1, due=900, setup=5), van=van)
    day["chargers"] = [{"name": "plug", "position": [1.01, 1.01], "rate": 50, "plugs": 1}]
    day["depots"] = [{"name": "store", "position": [1.0, 1.005], "duration": 20}]
    day["objective"] = {["makespan", "max_workload", "duty"][seed % 3]: 1, "travel": 0.1, "lateness": 1}
    plan = muster.plan(day, iterations=200, chains=1)
    assert not plan.unassigned and {"charge", "depot"} & {
        each.key[0] for route in plan.routes.values() for each in route
    }


def test_what_was_fetched_serves_a_check_and_a_page_without_the_server(town, tmp_path):
    day = day_in(town, tasks=scattered(5))
    plan = muster.plan(day, iterations=20)
    restart()
    town.failure, town.asked = (500, "down"), 0
    assert muster.check(day, plan).valid
    muster.show(day, plan, output=tmp_path / "plan.geojson")
    muster.show(day, plan, output=tmp_path / "plan.html")
    route = json.loads((tmp_path / "plan.geojson").read_text())["features"][0]["geometry"]["coordinates"]
    assert (route.count([1.0, 1.0]), town.asked) == (6 + 3, 0)  # the stand-in's one point on each leg


def test_a_server_with_another_map_is_asked_anew(town):
    assert muster.plan(day_in(town), iterations=5).makespan == pytest.approx(360)
    town.speed = 5
    assert muster.plan(day_in(town), iterations=5).makespan == pytest.approx(660)


def test_tables_are_cut_to_what_the_server_takes(town):
    town.most = 30
    limited = muster.plan(day_in(town, tasks=scattered(20)), iterations=20)
    town.most = math.inf
    assert limited.routes == muster.plan(day_in(town, "osrm", scattered(20), timeout=9), iterations=20).routes


@pytest.mark.parametrize(
    ("failure", "words"),
    [
        ((429, "slow down"), "limits how often"),
        ((200, "<html>"), "is it that sort of server"),
        ((302, "{}"), "refuses"),
    ],
)
def test_a_server_that_fails_is_named(town, failure, words):
    town.failure = failure
    with pytest.raises(muster.InputError, match=f"roads: the OSRM server at {town.address} .*{words}"):
        muster.load_scenario(day_in(town))


def test_so_is_one_that_is_slow_or_down(town):
    town.delay = 0.3
    with pytest.raises(muster.InputError, match=r"has not answered in 0\.05 s"):
        muster.load_scenario(day_in(town, timeout=0.05))
    town.shutdown()
    town.server_close()
    with pytest.raises(muster.InputError, match="cannot be reached"):
        muster.load_scenario(day_in(town))


def test_a_place_far_from_a_road_is_refused_and_one_without_a_way_is_left_out(town):
    with pytest.raises(muster.InputError, match=r"task 'far', at \[4.0, 1.0\], is 111.2 km from the nearest road"):
        muster.load_scenario(day_in(town, tasks=[{"name": "far", "position": [4, 1], "duration": 1}]))
    day = day_in(town, tasks=[{"name": "island", "position": [2.001, 1], "duration": 1}], van={"position": [1.999, 1]})
    assert "find a way" in muster.plan(day, iterations=5).unassigned["island"]


def test_a_live_day_fetches_new_ways_and_goes_on_without_the_server(town, tmp_path):
    def added(name, longitude):
        return [{"event": "added", "task": {"name": name, "position": [1.0, longitude], "duration": 1}}]

    with muster.LiveDay(day_in(town), iterations=20, log=tmp_path / "log.jsonl") as live:
        assert "rejected" not in live.update(0, added("east", 1.001))
        assert live.snapshot().open == {"north", "east"}
        town.failure = 500, {"message": "out of memory"}
        answer = live.update(5, [*added("west", 0.99), {"event": "at", "robot": "van", "position": [1.0002, 1.0]}])
    assert "out of memory" in answer["rejected"][0]["reason"] and answer["next"]["van"]["task"] in ("north", "east")
    assert "roads" in [alert["kind"] for alert in answer["alerts"]]
    restart()
    with muster.LiveDay(day_in(town), iterations=20, log=tmp_path / "log.jsonl") as live:
        assert live.snapshot().open == {"north", "east"}


def test_a_simulated_fleet_drives_by_the_server_too(town):
    day = day_in(town, tasks=scattered(8), van={"count": 2})
    rehearsal = muster.simulate(day, iterations=20, pace=1.1, overrun=1.2, lost=0.1)
    assert (len(rehearsal.done), rehearsal.false, rehearsal.stuck) == (8, [], [])


def test_a_polyline():
    assert decoded("_c`|@_c`|@~hbE_ibE") == [(1.0, 1.0), (0.9, 1.1)]


def test_a_day_on_the_real_roads_of_monaco(published, tmp_path):
    if not OSRM.exists():
        pytest.skip("needs the programs of OSRM, which .ci/run installs")
    with serving(prepared(published / "roads" / "monaco.osm.pbf", tmp_path), "--max-table-size", "60") as server:
        day = day_in_monaco(server, jobs=70) | {"roads": {"osrm": server}}
        plan = muster.plan(day, iterations=200)
        name, route = max(plan.task_names().items(), key=lambda each: len(each[1]))
        points = [day["robots"][0]["position"], *(day["tasks"][int(task[4:])]["position"] for task in route[:1])]
        with urlopen(f"{server}/route/v1/x/{';'.join(f'{lon},{lat}' for lat, lon in points)}") as response:
            seconds = json.load(response)["routes"][0]["duration"]
        in_nice = day | {"tasks": [day["tasks"][0] | {"position": [43.70, 7.26]}]}
        with pytest.raises(muster.InputError, match=r"task 'job-0', at .* km from the nearest road"):
            muster.load_scenario(in_nice)
    restart()
    assert plan.routes[name][0].arrive == pytest.approx(480 + seconds / 60, abs=0.01)
    assert muster.check(day, plan).valid and not plan.unassigned
