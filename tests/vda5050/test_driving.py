"""A day that goes well, with fake robots that reject whatever the standard forbids."""

import json
import time

import pytest
from jsonschema import validate
from playwright.sync_api import expect

MOVE = [{"position": "n4", "pickup": 1}, {"position": "s0", "delivers": "t0"}]


def orders(plant, robot="r0"):
    return [body for topic, body in [*plant.watcher.sent] if topic == "order" and body["serialNumber"] == robot]


def test_a_mixed_fleet_moves_goods_charges_and_keeps_to_the_schemas(plant, published):
    versions = ("2.0.0", "2.1.0", "3.0.0")
    for node, version in zip(("n0", "n1", "n2"), versions):
        plant.add(node, version=version, percent=15)
    tasks = [
        {"position": "s3", "robots": [f"r{number}"], "action": {"type": "lift", "height": 2}} for number in range(3)
    ]
    battery = {"capacity": 200, "reserve": 20, "per_distance": 5}
    chargers = [{"name": "plug", "position": "s1", "rate": 4}]
    served = plant.serve(MOVE + tasks, robot={"battery": battery}, chargers=chargers)
    done = plant.finish()
    assert (done["pick"], done["drop"], done["lift"]) == (1, 1, 3) and done["startCharging"]
    served.http.post("/api/pause", json={}).raise_for_status()
    plant.until(lambda: all(robot.is_paused for robot in plant.robots))
    for robot, version in zip(plant.robots, versions):
        assert {body["version"] for _, body in plant.watcher.sent if body["serialNumber"] == robot.name} == {version}
        validate(
            robot.state(), json.loads((published / "vda5050" / max(version[:3], "2.1") / "state.schema").read_text())
        )
    assert not plant.watcher.against_the_schemas(published / "vda5050")


def test_the_path_is_the_horizon_and_updates_begin_at_the_end_of_the_base(plant):
    plant.add("n0")
    plant.serve([{"position": "n4", "duration": 7}], vda5050={"actions": {"noop": {"tune": "beep"}}})
    plant.finish()
    sent = [*{(each["orderId"], each["orderUpdateId"]): each for each in orders(plant)}.values()][:4]
    assert [[(node["nodeId"], node["sequenceId"], node["released"]) for node in each["nodes"]] for each in sent] == [
        [("n0", 0, True), ("n1", 2, True), ("n2", 4, True), ("n3", 6, False), ("n4", 8, False)],
        [("n2", 4, True), ("n3", 6, True), ("n4", 8, False)],
        [("n3", 6, True), ("n4", 8, True)],
        [("n4", 0, True)],
    ]
    [action] = sent[3]["nodes"][0]["actions"]
    assert action["actionParameters"] == [{"key": "tune", "value": "beep"}, {"key": "duration", "value": 7}]


def test_a_team_begins_only_when_all_of_it_is_there(plant):
    plant.add("n3")
    late = plant.add("s0", is_stalled=True)
    plant.watcher.teams = {"noop": ["n4", "s4"]}
    plant.serve([{"position": "end", "team_size": 2}])
    plant.until(lambda: plant.robots[0].node in ("n4", "s4"))
    time.sleep(0.5)
    assert not plant.watcher.actions
    late.set(is_stalled=False)
    assert plant.finish()["noop"] == 2


@pytest.mark.parametrize("tie", [{"after": "t0"}, {"uses": "dock"}])
def test_a_task_waits_for_one_that_overruns(plant, tie):
    first, _ = plant.add("n0", hangs_at={"noop"}), plant.add("n4")
    tasks = [
        {"position": "n0", "robots": ["r0"], "uses": "dock"},
        {"position": "s4", "robots": ["r1"], "release": 30} | tie,
    ]
    served = plant.serve(tasks, resources={"dock": 1})
    served.until("state", lambda state: state["time"] > 60 and state["robots"]["r0"]["status"] == "working")
    assert len(plant.watcher.actions) == 1
    first.set(hangs_at=set())
    assert plant.finish()["noop"] == 2


def test_pins_breaks_and_depots_are_kept_by_a_robot_without_noop(plant):
    robot = plant.add("n0", lacks={"noop"})
    tea = {"name": "tea", "duration": 5, "release": 0, "latest_start": 100}
    tasks = [{"position": "n2", "delivery": 1}, {"position": "n3", "delivery": 1}, {"position": "s2", "start": 200}]
    served = plant.serve(tasks, robot={"breaks": [tea]}, depots=[{"name": "store", "position": "s0", "duration": 4}])
    assert plant.finish()["drop"] == 2
    plan = served.get("plan.json")
    [pinned] = (entry for entry in plan["routes"]["r0"] if entry.get("task") == "t2")
    assert pinned["start"] >= 180 and robot.rejected == ["INVALID_ORDER_ACTION"]
    assert [event["event"] for event in plan["events"] if "depot" in event] == ["started", "finished"]
    assert any(entry.get("break") == "tea" for entry in plan["routes"]["r0"])


def test_robots_are_found_where_they_are_and_not_where_the_scenario_has_them(plant):
    between, beside = plant.add("n1", point=(4.5, 0)), plant.add("s0", point=(0.2, 3.1))
    plant.serve([{"position": "n4", "robots": ["r0"]}, {"position": "s3", "robots": ["r1"]}], starts=["s0", "n1"])
    plant.watcher.bases["r0"].clear()
    assert plant.finish()["noop"] == 2
    assert between.visited[1] == "n2" and orders(plant)[0]["nodes"][0]["nodePosition"]["x"] == 4.5
    assert beside.visited[1] == "s1"


def test_the_board_shows_each_robot_and_pauses_one_or_all(plant, browser):
    one, other = plant.add("n0"), plant.add("s0", version="2.1.0")
    other.set(errors=[{"errorType": "<b>dust</b>", "errorLevel": "WARNING"}])
    page = browser.new_page()
    page.goto(plant.serve([]).url)
    expect(page.locator("#robots [data-key='r1']")).to_contain_text("online, automatic<b>dust</b>")
    page.locator("#robots [data-choose='r0']").click()
    page.get_by_role("button", name="Pause", exact=True).click()
    expect(page.locator("#robots [data-key='r0']")).to_contain_text("paused")
    assert one.is_paused and not other.is_paused
    page.get_by_role("button", name="Close", exact=True).click()
    page.get_by_role("button", name="Pause all").click()
    plant.until(lambda: other.is_paused)
    plant.served.send({"event": "added", "task": {"name": "new", "position": "n2", "duration": 1}})
    page.get_by_role("button", name="Resume all").click()
    assert plant.finish()["noop"] == 1 and not (one.is_paused or other.is_paused)
    page.close()
