"""The schedule world, where it plays days."""

import json

import numpy as np
import pytest
from helpers import ROOT, assert_checker_agrees, job, random_needs, random_skills, train_briefly, van

import muster
from muster.api.live_day import decider_for
from muster.dispatch.simulated import play_by_orders
from muster.problems.reading.loading import load_scenarios
from muster.problems.schedule.day.effects import apply
from muster.problems.schedule.day.state import DayState
from muster.worlds.contract import Needs, Rule
from muster.worlds.schedule.day.tables import DONE, UNDER_WAY

SMALL = {"family": "live-day", "env": {"robots": 5, "tasks": 20}}


def random_live_day(seed):
    """Every rule that the simulator plays, at random."""
    random = np.random.default_rng(seed)
    places = {name: random.integers(0, 9, 2).tolist() for name in "ABCDEF"}

    def pick(*choices):
        return choices[random.integers(len(choices))]

    def some(chance=0.3, **fields):
        return {name: value for name, value in fields.items() if random.random() < chance}

    def robot(number):
        shifts = [{"available_until": 40}, {"available_from": 60, "available_until": 120}]
        battery, out = {"capacity": 40, "reserve": 2, "per_distance": 1, "per_work": 0.5}, pick(5, 12, 30)
        skills = {"a": 1, "b": 1} if number == 0 else random_skills(random, "ab", [0.5, 1, 1])
        entry = {"name": f"r{number}", "position": pick(*places), "speed": pick(0.5, 1), "skills": skills}
        entry |= pick({}, {}, {"available_from": 4, "available_until": 70}, {"shifts": shifts})
        return entry | some(battery=battery, outages=[[out, out + 9]], returns=False)

    def task(number):
        known = pick(0, 0, 6, 25, 65)
        entry = {"name": f"t{number}", "position": pick(*places), "duration": pick(0, 3, 6), "known_at": known}
        entry |= some(0.5, takes=pick(0, 2, 11), prize=pick(5, 80), needs=random_needs(random, robots))
        entry |= some(**pick({"latest_start": known + 15}, {"windows": [[known, known + 5], [known + 30, known + 40]]}))
        entry |= some(0.15, team_size=min(2, len(robots)), after=[f"t{random.integers(max(number, 1))}"][:number])
        return entry | some(end=pick(*places), due=known + 4)

    robots = [*map(robot, range(random.integers(1, 6)))]
    day = {"world": "schedule", "name": f"live-{seed}", "places": places, "robots": robots}
    day |= {"tasks": [*map(task, range(random.integers(1, 12)))]}
    day |= {"objective": {"travel": 1} | some(makespan=1, lateness=2, max_lateness=1, robots=5, response=0.2)}
    if any("battery" in each for each in robots):
        day["chargers"] = [{"name": "bay", "position": "A"} | pick({"rate": 4, "plugs": 1}, {"duration": 2})]
    if seed % 4 == 0:
        day["distances"] = {a: {b: pick(1, 2, 4, 7) for b in places if a != b} for a in places}
    return day


@pytest.fixture(scope="module")
def days():
    return [muster.load_scenario(random_live_day(seed)) for seed in range(80)]


@pytest.mark.parametrize("reconfiguration", ["event", "every_step"])
def test_the_checker_passes_every_played_day_and_agrees_with_the_kernel(days, reconfiguration):
    methods = ["random", "nearest", "dispatch", "auction", "cbba", "hungarian"]
    played = muster.evaluate(methods, scenarios=days, reconfiguration=reconfiguration, save_plans=True)
    assert_checker_agrees(days, played)


def test_that_holds_for_drawn_days_and_for_every_sort_of_method(days):
    drawn = muster.generate("schedule", count=4, family="live-day", env={"robots": 5, "tasks": 20, "varied_share": 0.7})
    scenarios = [*drawn, *days[:12]]
    played = muster.evaluate(["pretrained", "replan"], scenarios=scenarios, iterations=30, save_plans=True)
    assert_checker_agrees(scenarios, played)
    assert_checker_agrees(days[:6], muster.evaluate("lookahead:dispatch", scenarios=days[:6], save_plans=True))


def test_the_rewards_add_up_to_what_the_cost_falls_by():
    world = muster.make_world("schedule", batch=16, family="live-day", env={"robots": 5, "tasks": 20})
    turn, returns = world.reset(), np.zeros(16)
    while len(turn.episode):
        turn = world.step((turn.observation.legal * np.arange(world.layout.rows)).argmax(1))
        returns += turn.reward[:, 0]
    assert returns == pytest.approx(-world.metrics()["cost"])


def test_only_the_first_reward_charges_for_the_work_that_a_day_begins_with():
    world = muster.make_world("schedule", batch=4, family="live-day", env={"robots": 5, "tasks": 20})
    turn = world.reset()
    prizes = [sum(task.prize for task in world.scenario(episode, "day").tasks) for episode in range(4)]
    assert world.sunk_costs() == pytest.approx(prizes)
    world.step(turn.observation.legal.argmax(1))
    assert not world.sunk_costs().any()


def test_at_each_decision_the_kernel_has_the_state_that_the_log_gives(days):
    """In what each robot works on, in who is out, and in which tasks are done."""
    for day in days[:30]:
        states = []

        def record(world, turn, states=states):
            tables = world.tables
            now = tables.episodes["now"][0]
            states.append((now, tables.tasks["state"][0].copy(), tables.robots["is_out"][0].copy()))
            return turn.observation.legal.shape[1] - 1 - turn.observation.legal[:, ::-1].argmax(1)

        plan = muster.plan(day, Rule("last", record, groups=("day",)))
        for now, tasks, is_out in states:
            if any(event.time == now and event.event == "started" for event in plan.events):
                continue  # that may have followed from this very decision
            facts = DayState(day)
            for event in (event for event in plan.events if event.time <= now):
                apply(facts, event)
            begun = {task.name: state for task, state in zip(day.tasks, tasks) if state in (UNDER_WAY, DONE)}
            assert begun == {name: DONE if work.is_done else UNDER_WAY for name, work in facts.work.items()}
            assert is_out.tolist() == [track.back_at > now for track in facts.tracks.values()]


@pytest.mark.parametrize("method", ["dispatch", "auction", "cbba", "pretrained", "lookahead:dispatch", "replan"])
def test_days_that_differ_only_later_go_alike_until_then(method):
    [day] = muster.generate("schedule", count=1, **SMALL)
    data, then = day.model_dump(), 640
    data["tasks"] = [task for number, task in enumerate(data["tasks"]) if task["known_at"] <= then or number % 2]
    for task in (task for task in data["tasks"] if task["known_at"] > then):
        task |= {"prize": 999, "takes": 200, "position": (0, 0)}
    for robot in data["robots"]:
        robot["outages"] = [*robot.get("outages", ()), (then + 1, 900)]
    budget = {"iterations": 50} if method == "replan" else {}
    plans = [muster.plan(each, method, **budget) for each in (day, data)]
    first, second = ([event for event in plan.events if event.time <= then] for plan in plans)
    assert len(first) > 5
    assert first == second


def test_required_work_is_done_even_by_a_method_that_always_wants_to_hold():
    robots = [van(name, skills={name: 1}) for name in "abc"]
    tasks = [job(a + b, 5, needs={a: 1, b: 1}, known_at=1) for a, b in ("ab", "bc", "ca")]
    lazy = Rule("lazy", lambda world, turn: turn.observation.legal.argmax(1))
    assert not muster.plan({"world": "schedule", "robots": robots, "tasks": tasks}, lazy).unassigned


def test_a_robot_that_is_turned_round_pays_for_all_its_travel():
    tasks = [job("far", 100, prize=150), job("urgent", -10, prize=900, known_at=20, latest_start=60)]
    day = {"world": "schedule", "objective": {"travel": 1}, "robots": [van(returns=False)], "tasks": tasks}
    last = Rule("last", lambda world, turn: (turn.observation.legal * np.arange(world.layout.rows)).argmax(1))
    plan = muster.plan(day, last)
    assert (plan.starts(), plan.travel_dist) == ({"urgent": 50, "far": 161}, 160)


def test_a_played_day_is_not_called_a_replan(cli):
    status, said = cli("plan", ROOT / "data" / "schedule" / "live" / "live-100-1.json", "--method", "dispatch")
    assert (status, "Played:" in said, "Replanned" in said) == (0, True, False)


def test_the_other_rules_are_refused_by_name():
    day = {"world": "schedule", "robots": [van(capacity=1)], "tasks": [job("a", 1, known_at=5, pickup=1)]}
    for method in ("dispatch", "replan"):
        with pytest.raises(muster.InputError, match=r"cannot honour `robots\.capacity`"):
            muster.plan(day, method)


def test_drawn_days_are_like_the_given_ones():
    days = muster.generate("schedule", count=32, family="live-day")
    tasks = [task for day in days for task in day.tasks]
    late = [task for task in tasks if task.known_at > 420]
    assert len(late) / len(tasks) == 0.7
    assert {task.latest_start - task.release for task in late} == {60, 120, 180}
    assert np.std([np.log(task.takes / task.duration) for task in tasks]) == pytest.approx(0.25, abs=0.02)
    assert {sum(bool(robot.outages) for robot in day.robots) for day in days} == {2}


def test_a_fork_without_foresight_knows_nothing_of_the_true_future():
    [day] = muster.generate("schedule", count=1, **SMALL)
    other = day.with_tasks(
        [task.model_copy(update={"prize": 1}) if task.known_at > 500 else task for task in day.tasks]
    )
    forks = []
    for each in (day, other):
        world = muster.make_world("schedule", scenarios=[each], needs=Needs(groups=("day",)))
        world.reset()
        fork, total = world.fork([0], foresight=False), 0.0
        while len(fork.turn.episode):
            total += fork.step((fork.turn.observation.legal * np.arange(fork.layout.rows)).argmax(1)).reward.sum()
        forks.append(total)
    assert forks[0] == forks[1]


@pytest.mark.parametrize("cadence", ["event", "every_step", "learned"])
def test_a_policy_trains_at_each_cadence_and_plays_legal_days(cadence, tmp_path):
    run = train_briefly(tmp_path / "run", world="schedule", reconfiguration=cadence, **SMALL)
    scenarios = muster.generate("schedule", count=2, **SMALL)
    assert_checker_agrees(scenarios, muster.evaluate(run, scenarios=scenarios, save_plans=True))


def write_past_days(folder, count):
    """As a dispatcher leaves them: what was known in the morning, and a log."""
    folder.mkdir()
    days = muster.generate("schedule", count=count, **SMALL)
    for day in days:
        morning = day.model_dump(mode="json", exclude_none=True)
        late = [task for task in morning["tasks"] if task["known_at"] > 420]
        log = [event.model_dump(mode="json", exclude_none=True) for event in muster.plan(day, "dispatch").events]
        for entry in (*morning["tasks"], *morning["robots"]):
            time = entry.pop("known_at", None)
            entry.pop("takes", None)
            entry.pop("outages", None)
            log += [{"time": time, "event": "added", "task": entry}] if entry in late else []
        morning["tasks"] = [task for task in morning["tasks"] if task not in late]
        (folder / f"{day.name}.json").write_text(json.dumps(morning))
        (folder / f"{day.name}.jsonl").write_text("".join(json.dumps(event) + "\n" for event in log))
    return days


def test_a_past_day_is_its_scenario_with_what_its_log_tells(tmp_path):
    [day] = write_past_days(tmp_path / "days", 1)
    [read] = load_scenarios(tmp_path / "days")
    done, tasks = muster.plan(day, "dispatch").starts(), {task.name: task for task in read.tasks}
    for task in day.tasks:
        assert max(tasks[task.name].known_at, 420) == task.known_at
        assert tasks[task.name].takes == (pytest.approx(task.takes) if task.name in done else None)
    assert [robot.outages for robot in read.robots] == [robot.outages for robot in day.robots]


def test_a_policy_that_is_trained_on_past_days_runs_a_live_one(tmp_path):
    [day, *_] = write_past_days(tmp_path / "days", 5)
    settings = {"world": "schedule", "scenarios": tmp_path / "days", "updates": 1, "threads": 1, "mappo.episodes": 4}
    run = muster.train(settings, output=tmp_path / "run")
    for method in (run, f"lookahead:{run.path}"):
        answer = muster.LiveDay(tmp_path / "days" / f"{day.name}.json", method=method).update(420)
        assert answer["next"].keys() == {robot.name for robot in day.robots}


@pytest.mark.parametrize("method", ["dispatch", "pretrained"])
def test_a_fleet_that_obeys_the_dispatcher_has_legal_days_too(days, method):
    for day in days[:40]:
        plan = play_by_orders(day, decider_for(day, method), method).plan
        verdict = muster.check(day, plan)
        assert verdict.problems == (), day.name
        assert verdict.metrics == pytest.approx(plan.metrics), day.name
