"""Robots that fail, lie, vanish and come back, and people who change their minds."""

import json
import time

import pytest

MOVE = [{"position": "n4", "pickup": 1}, {"position": "s0", "delivers": "t0"}]
FATAL = [{"errorType": "motor", "errorLevel": "FATAL"}]


def test_each_kind_of_trouble_takes_a_robot_out_until_it_is_over(plant):
    robot = plant.add("n0")
    plant.serve([], vda5050={"silence": 1.5})
    for trouble, cure, words in (
        ({"errors": FATAL}, {"errors": []}, "fatal error (motor)"),
        ({"mode": "MANUAL"}, {"mode": "AUTOMATIC"}, "mode MANUAL"),
        ({"stop": "REMOTE"}, {"stop": "NONE"}, "emergency stop"),
        ({"point": (50, 50)}, {"point": (0, 0)}, "off the layout, at 50.0, 50.0"),
        ({"is_mute": True}, {"is_mute": False}, "no state for 1.5 seconds"),
    ):
        robot.set(**trouble)
        assert plant.alert(words)["subject"] == "r0"
        plant.status("r0", "out")
        robot.set(**cure)
        plant.status("r0", "idle")
    plant.served.send({"event": "out", "robot": "r0"})
    robot.set(errors=FATAL)
    plant.alert("fatal")
    robot.set(errors=[])
    state = plant.served.until("state", lambda state: "fatal" not in json.dumps(state["alerts"]))
    assert state["robots"]["r0"]["status"] == "out"  # since a person has said so


def test_strangers_and_nonsense_get_alerts_and_the_others_go_on(plant):
    plant.add("n0")
    liar = plant.add("s2", is_mute=True)
    plant.add("s3", name="stranger")
    plant.serve(MOVE, starts=["n0", "s2"])
    for text in (b"\xff{", "[" * 10_000, "null", "{}", json.dumps(liar.state() | {"nodeStates": 3})):
        liar.say("state", text)
    liar.say("connection", '{"connectionState": "DANCING"}')
    assert plant.alert("cannot be read")["subject"] == "r1"
    assert plant.alert("not a robot of the scenario")["subject"] == "stranger"
    assert plant.finish() == {"pick": 1, "drop": 1}
    assert "s2" not in plant.robots[0].visited and not plant.watcher.kinds_sent("stranger")


def test_a_failed_action_is_tried_three_times_and_then_waits_for_a_person(plant):
    robot = plant.add("n3", fails_at={"pick"})
    served = plant.serve([*MOVE, {"position": "n0"}])
    assert plant.alert("'t0' is left out, since 'r0' failed at `pick` (it is jammed)")["kind"] == "failed"
    served.restart()
    assert served.until("state", lambda state: "t2" not in state["open"])["unassigned"].keys() == {"t0", "t1"}
    assert sum(job == "pick" for job, _, _ in plant.watcher.actions.values()) == 3
    robot.set(fails_at=set())
    assert served.http.post("/api/retry", json={"task": "t1"}).status_code == 409  # it only waits for its pickup
    served.http.post("/api/retry", json={"task": "t0"}).raise_for_status()
    assert plant.finish() == {"pick": 1, "drop": 1, "noop": 1}


def test_a_robot_that_fails_at_three_tasks_is_taken_for_the_cause(plant):
    plant.add("n0", fails_at={"noop"})
    plant.serve([{"position": node} for node in ("n1", "n2", "n3")])
    plant.alert("has failed at 3 tasks in a row")
    plant.status("r0", "out")


def test_a_robot_that_rejects_its_orders_is_taken_out_and_another_does_the_work(plant):
    stubborn, _ = plant.add("n3", rejects_orders=True), plant.add("s0")
    plant.serve([{"position": "n2"}, {"position": "s4"}], robot={"returns": True})
    plant.alert("'r0' rejected an order (NO_ROUTE_TO_TARGET)")
    plant.until(lambda: plant.watcher.done["noop"])
    assert len(stubborn.rejected) == 3
    stubborn.set(rejects_orders=False, lacks={"nothing"})
    plant.served.send({"event": "back", "robot": "r0"})
    assert plant.finish()["noop"] == 2


def test_the_base_of_a_robot_that_is_cut_off_stays_held_even_after_a_restart(plant):
    lost, other = plant.add("n0", is_stalled=True), plant.add("s2")
    served = plant.serve([{"position": "n4", "robots": ["r0"]}])
    plant.until(lambda: lost.ahead)
    lost.set(is_mute=True)
    lost.announce("CONNECTION_BROKEN")
    plant.alert("lost its connection")
    served.restart()
    tasks = [{"name": node, "position": node, "duration": 1, "robots": ["r1"]} for node in ("n2", "s3")]
    served.send(*({"event": "added", "task": task} for task in tasks))
    plant.until(lambda: plant.watcher.done["noop"])
    assert "n2" in served.get("state")["unassigned"] and "n2" not in other.visited
    lost.set(is_mute=False, is_stalled=False)
    assert plant.finish()["noop"] == 3


def test_work_that_was_finished_out_of_reach_is_not_done_again(plant):
    lost, _ = plant.add("n4", hangs_at={"pick"}), plant.add("s2")
    served = plant.serve([{"position": "end", "pickup": 1}, {"position": "s0", "delivers": "t0"}])
    plant.status("r0", "working")
    lost.set(is_mute=True, hangs_at=set())
    lost.announce("CONNECTION_BROKEN")
    plant.alert("'r0' is out, and may have done it")
    served.restart()
    time.sleep(1)
    lost.set(is_mute=False)
    assert plant.finish() == {"pick": 1, "drop": 1}
    assert not served.get("state")["alerts"]


@pytest.mark.parametrize("task", ["t0", "t1"])
def test_a_move_is_cancelled_during_its_pickup(plant, task):
    """The pickup goes on if only its delivery is cancelled."""
    robot = plant.add("n4", hangs_at={"pick"})
    served = plant.serve(MOVE)
    plant.status("r0", "working")
    served.send({"event": "cancelled", "task": task})
    if task == "t0":
        plant.until(lambda: robot.is_idle)
        assert not plant.finish() and plant.watcher.kinds_sent().count("cancelOrder") == 1
    else:
        robot.set(hangs_at=set())
        plant.alert("has the goods of 't0' on board, and their delivery is cancelled")


def test_an_order_from_before_the_day_is_cancelled(plant):
    ahead = [{"nodeId": "n1", "sequenceId": 2, "released": False}]
    plant.add("n0", order_id="of-yesterday", ahead=ahead)
    plant.serve(MOVE)
    assert plant.finish() == {"pick": 1, "drop": 1}
    assert "cancelOrder" in plant.watcher.kinds_sent()


def test_a_robot_that_is_driven_away_by_hand_goes_on_from_there(plant):
    robot = plant.add("n0", is_stalled=True)
    plant.serve(MOVE)
    plant.until(lambda: robot.ahead)
    robot.set(mode="MANUAL", node="", point=(9, 3))
    plant.status("r0", "out")
    robot.set(mode="AUTOMATIC", is_stalled=False)
    assert plant.finish() == {"pick": 1, "drop": 1}
    assert robot.visited[1] in ("s4", "n3")


@pytest.mark.parametrize("event", [{"event": "cancelled", "task": "t0"}, {"event": "out", "robot": "r0"}])
def test_a_pickup_that_was_broken_off_by_mistake_is_done_after_the_undo(plant, event):
    robot = plant.add("n4", hangs_at={"pick"})
    served = plant.serve(MOVE)
    plant.status("r0", "working")
    served.send(event | {"id": "mistake"})
    plant.until(lambda: robot.is_idle)
    robot.set(hangs_at=set())
    served.send({"event": "undo", "of": "mistake"})
    plant.until(lambda: plant.watcher.done["drop"])
    assert plant.finish() == {"pick": 1, "drop": 1}


def test_undoing_a_place_gives_the_base_back_and_undoing_a_robot_stops_nobody(plant):
    lost, other = plant.add("n0", is_stalled=True), plant.add("s2")
    served = plant.serve([{"position": "n4", "robots": ["r0"]}])
    plant.until(lambda: lost.ahead)
    lost.set(is_mute=True)
    lost.announce("CONNECTION_BROKEN")
    plant.alert("lost its connection")
    served.send({"event": "at", "robot": "r0", "position": "s0", "id": "place"})
    served.send({"event": "added", "robot": {"name": "r9", "position": "s4", "speed": 1}, "id": "robot"})
    plant.alert("'r9' has not sent")
    served.send({"event": "undo", "of": "place"}, {"event": "undo", "of": "robot"})
    served.until("state", lambda state: "r9" not in json.dumps(state))
    served.send(*({"event": "added", "task": {"name": n, "position": n, "duration": 1}} for n in ("n1", "s3")))
    plant.until(lambda: plant.watcher.done["noop"])
    assert "n1" in served.get("state")["unassigned"] and "n1" not in other.visited


def test_a_robot_that_picks_unheard_and_restarts_does_not_pick_again(plant):
    robot = plant.add("n4")
    served = plant.serve([])
    plant.until(lambda: served.get("state")["robots"]["r0"].get("condition", {}).get("mode"))
    robot.set(is_mute=True)
    moves = [{"name": f"t{number}", "duration": 1} | task for number, task in enumerate(MOVE)]
    served.send(*({"event": "added", "task": task} for task in moves))
    plant.until(lambda: robot.loads)
    with robot.lock:
        robot.set(order_id="", actions=[], is_mute=False)
    plant.finish()
    assert not robot.loads


def test_a_pickup_that_nobody_can_vouch_for_is_not_done_again(plant):
    robot = plant.add("n4", hangs_at={"pick"}, reports_loads=False)
    plant.serve(MOVE)
    plant.status("r0", "working")
    with robot.lock:
        robot.set(order_id="", actions=[])
    assert plant.alert("whether its `pick` was done; put that right")["kind"] == "failed"


def test_a_team_that_has_moved_half_of_its_goods_waits_for_a_person(plant):
    quick, _ = plant.add("n4"), plant.add("s4", hangs_at={"pick"})
    served = plant.serve([{"position": "end", "pickup": 2, "team_size": 2}])
    plant.until(lambda: quick.loads)
    served.send({"event": "out", "robot": "r1"})
    assert plant.alert("the rest of its team has moved its goods")["kind"] == "failed"


def test_a_restart_takes_a_layout_that_has_lost_a_released_lane(plant):
    robot = plant.add("n0", is_stalled=True)
    served = plant.serve([{"position": "n4"}])
    plant.until(lambda: robot.ahead)
    day = json.loads(plant.file.read_text())
    day["layout"]["lanes"].remove(["n1", "n2"])
    plant.file.write_text(json.dumps(day))
    served.restart()
    plant.until(lambda: "cancelOrder" in plant.watcher.kinds_sent())
    robot.set(is_stalled=False)
    plant.watcher.bases["r0"].clear()
    assert plant.finish()["noop"] == 1 and "s2" in robot.visited
