"""Small scenarios and small runs that several test files use."""

import sys
from pathlib import Path

import numpy as np
import pytest
from empty_days import without_contradictions
from idle_rules import without_and_with

import muster
from muster.problems.delivery.checker import Replay
from muster.runs.checkpoint import Checkpoint
from muster.runs.config import flatten

ROOT = Path(__file__).parents[1]
STANDARD = ROOT / "data" / "delivery" / "standard"
CASES = ROOT / "tests" / "cases"
RELEASES = [ROOT / "tests" / "released" / commit for commit in ("9a680f9", "a33e729")]
MUSTER = [sys.executable, "-m", "muster"]

BRIEF = {
    "world": "delivery",
    "threads": 1,
    "updates": 2,
    "network.width": 16,
    "network.critic_width": 16,
    "mappo.episodes": 6,
    "mappo.turns": 12,
    "mappo.minibatches": 2,
    "reinforce.scenarios": 2,
    "reinforce.group": 2,
    "validation.episodes": 2,
    "validation.times": 1,
}
SMALL = {
    "delivery": {"env.robots": 4, "env.tasks": 4, "env.limit": 60},
    "schedule": {"family": "ma-at-4-3-5"},
    "grid": {"env.size": 8, "env.robots": 4, "env.view_range": 2, "env.comm_range": 3, "env.limit": 10},
}


def brief(**settings):
    return BRIEF | SMALL[settings.get("world", "delivery")] | flatten(settings)


def train_briefly(output, **settings):
    return muster.train(brief(**settings), output=output)


def flags(settings):
    return [token for name, value in settings.items() for token in (f"--{name}", str(value))]


def last_arrays(run):
    return Checkpoint.load(run.checkpoint_path(run.updates[-1])).arrays


def assert_same_arrays(first, second):
    assert first.keys() == second.keys()
    for name in first:
        np.testing.assert_array_equal(first[name], second[name], err_msg=name)


def random_skills(random, names, levels):
    return {name: float(random.choice(levels)) for name in names if random.random() < 0.6}


def random_needs(random, robots):
    """Needs that the fleet can meet: the skills of a few robots, scaled down."""
    needs = {}
    for robot in random.choice(robots, random.integers(0, min(3, len(robots)) + 1), replace=False):
        for skill, level in robot["skills"].items():
            needs[skill] = needs.get(skill, 0) + level * random.choice([0, 0.5, 1, 1])
    return needs


def random_delivery(seed):
    """Fractions, shared places, robots without capacity, outages and releases."""
    random = np.random.default_rng(seed)
    skills = random.choice(list("abcde"), random.integers(0, 4), replace=False).tolist()

    def place():
        return random.integers(0, 5, 2) * 2.5

    robots = [
        {
            "name": f"r{n}",
            "position": place(),
            "speed": random.choice([0.7, 1, 2.5]),
            "capacity": random.choice([0, 0.3, 2, 5]) if n else 3,
            "rate": random.choice([0.1, 1, 4]),
            "skills": random_skills(random, skills, [0.1, 0.2, 1, 2]),
            "outages": [(int(start), int(start) + 9) for start in random.integers(0, 50, random.integers(0, 3))],
        }
        for n in range(random.integers(1, 11))
    ]
    tasks = [
        {
            "name": f"t{n}",
            "position": place(),
            "needs": random_needs(random, robots),
            "amount": random.choice([0.3, 1, 4.5]),
            "release": int(random.choice([0, 0, 7, 30])),
        }
        for n in range(random.integers(1, 6))
    ]
    depots = [{"name": f"d{n}", "position": place()} for n in range(random.integers(1, 4))]
    return muster.load_scenario(
        {"world": "delivery", "name": f"s{seed}", "limit": 120, "depots": depots, "robots": robots, "tasks": tasks}
    )


def random_schedule(seed, most_robots=6, most_tasks=9, limit=15):
    """Every feature of the schedule world, at random."""
    random = np.random.default_rng(seed)

    def place():
        return random.integers(0, 4, 2) * 1.0

    robots = [
        {
            "name": f"r{n}",
            "position": place(),
            "end": place() if random.random() < 0.3 else None,
            "speed": random.choice([0.5, 1, 1]),
            "skills": random_skills(random, "ab", [0.1, 0.2, 1, 1, 1]),
            "available_from": random.choice([0, 0, 0, 4]),
        }
        for n in range(random.integers(1, most_robots + 1))
    ]
    robots = robots[:-1] + [robots[0] | {"name": "twin"}] if len(robots) > 1 else robots
    tasks = [
        {
            "name": f"t{n}",
            "position": place(),
            "needs": random_needs(random, robots),
            "duration": random.choice([0, 1, 2.5]),
            "release": random.choice([0, 0, 0, 6]),
            "after": [f"t{earlier}" for earlier in range(n) if random.random() < 0.2],
        }
        for n in range(random.integers(1, most_tasks + 1))
    ]
    random.shuffle(tasks)
    scenario = {"world": "schedule", "name": f"s{seed}", "robots": robots, "tasks": tasks, "limit": limit}
    if seed % 3 == 1:
        labels = [entry["name"] for entry in robots + tasks] + [f"{robot['name']}:end" for robot in robots]
        scenario["distances"] = {a: {b: random.choice([0, 1, 2, 9]) for b in labels} for a in labels}
    elif seed % 3 == 2:
        scenario |= {"coordinates": "latlon", "robots": [robot | {"speed": 1e5 * robot["speed"]} for robot in robots]}
    return muster.load_scenario(scenario)


def assert_checker_agrees(scenarios, evaluation):
    for result in evaluation.results:
        for index, (scenario, plan) in enumerate(zip(scenarios, result.plans, strict=True)):
            verdict = muster.check(scenario, plan)
            assert verdict.valid, verdict.problems
            assert verdict.metrics.keys() <= result.episodes.keys()
            for metric, value in verdict.metrics.items():
                np.testing.assert_allclose(
                    result.episodes[metric][index], value, 1e-9, 1e-9, err_msg=f"{scenario.name} {metric}"
                )


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def random_day(seed, most_robots=6, most_tasks=12, share=0.3):
    """A working day, as data, in which each feature has this chance."""
    random = np.random.default_rng(seed)
    places = {name: random.integers(0, 5, 2).tolist() for name in "ABCDE"}

    def pick(*choices):
        return choices[random.integers(len(choices))]

    def some(**fields):
        return {name: value for name, value in fields.items() if random.random() < share}

    def pause(name, opens):
        return {"name": name, "duration": pick(0, 1, 3), "release": opens, "latest_start": opens + pick(0, 2, 4)}

    def robot(number):
        breaks = [pause("tea", pick(2, 5, 8)), pause("lunch", 16)][: pick(1, 1, 2)]
        fields = some(
            available_from=2, available_until=pick(15, 25, 40), range=pick(8, 16), breaks=breaks, profile="wing"
        )
        ending = some(**pick({"end": pick(*places)}, {"returns": False}))
        skills = {"a": 1, "b": 1} if number == 0 else random_skills(random, "ab", [0.5, 1, 1])
        return (
            {"name": f"r{number}", "position": pick(*places), "speed": pick(0.5, 1), "skills": skills} | fields | ending
        )

    def task(number):
        release, duration = pick(0, 0, 3, 9), pick(0, 1, 2.5, 4)
        closing = pick({"latest_start": release + pick(3, 8)}, {"deadline": release + duration + pick(4, 12)})
        pins = pick({}, {}, {"start": release + 3}, {"robots": [each["name"] for each in robots[: pick(1, 2)]]})
        lag = {"task": f"t{random.integers(max(number, 1))}"} | some(min=2, max=pick(2, 6), **{"from": "start"})
        entry = {"name": f"t{number}", "position": pick(*places), "duration": duration, "release": release}
        fields = some(due=pick(1, 6), prize=pick(0, 4, 15, 60), team_size=min(2, len(robots)), end=pick(*places))
        return entry | {"needs": random_needs(random, robots)} | fields | some(**closing, **pins, after=[lag][:number])

    def matrix():
        return {a: {b: pick(1, 2, 2, 3, 4, 7, 7, None if seed % 2 else 1) for b in places if a != b} for a in places}

    robots = [robot(number) for number in range(random.integers(min(2, most_robots), most_robots + 1))]
    tasks = [task(number) for number in range(random.integers(most_tasks // 2 + 1, most_tasks + 1))]
    weights = some(makespan=1, travel=pick(0.5, 1), lateness=2, max_lateness=1, robots=5) or {"travel": 1}
    day = {"world": "schedule", "name": f"day-{seed}", "objective": weights, "places": places}
    if seed % 3 == 0:
        day |= {"distances": matrix(), "profiles": {"wing": matrix()}}
    else:
        robots = [{name: value for name, value in each.items() if name != "profile"} for each in robots]
    return without_contradictions(day | {"robots": robots, "tasks": tasks})


def dispatched(scenario, method):
    """The makespan when the checker stands in for the real fleet, with time in hours instead of steps."""
    dispatcher, replay, hour = muster.Dispatcher(method), Replay(scenario, muster.DeliveryPlan(decisions=())), 3600
    depots = [muster.DepotState(name=depot.name, position=depot.position) for depot in scenario.depots]
    while not replay.over:
        robots = [
            muster.RobotState(
                **each.robot.model_dump(include={"name", "capacity", "skills"}),
                speed=each.robot.speed * hour,
                rate=each.robot.rate * hour,
                position=each.position,
                load=each.load,
                target=each.target and each.target.name,
                out=each.is_out(replay.step),
            )
            for each in replay.carriers.values()
        ]
        tasks = [
            muster.TaskState(
                name=task.name, position=task.position, amount=replay.left.get(task.name, 0), needs=task.needs
            )
            for task in scenario.tasks
            if task.release <= replay.step
        ]
        state = muster.FleetState(time=replay.step / hour, robots=robots, tasks=tasks, depots=depots)
        replay.choices[replay.step] = dispatcher.decide(state).items()
        replay.take_choices()
        replay.play_step()
    return replay.step


def assert_both_planners_find(scenario, cost, **options):
    """Takes the name of a case, or the entries of a scenario. Gives the search's plan."""
    scenario = day_case(scenario) if isinstance(scenario, str) else {"world": "schedule"} | scenario
    found = muster.plan(scenario, iterations=500, **options)
    proved = muster.plan(scenario, "exact", iterations=0, **options)
    assert (found.cost, proved.cost) == pytest.approx((cost, cost))
    assert proved.statistics.proved_optimal
    return found


def day_case(name):
    return CASES / "day" / f"{name}.yaml"


def faults(scenario, **routes):
    """What the checker has against these routes."""
    return " ".join(muster.check({"world": "schedule"} | scenario, muster.SchedulePlan(routes=routes)).problems)


def van(name="van", **fields):
    return {"name": name, "position": [0, 0], "speed": 1} | fields


def job(name, x, duration=1, **fields):
    return {"name": name, "position": [x, 0], "duration": duration} | fields


def assert_binds_nothing(rule, scenario=None, iterations=600):
    scenario = scenario or muster.generate("schedule", family="ma-at-25-5-50", count=1)[0]
    plain, ruled = (muster.plan(each, iterations=iterations, chains=1) for each in without_and_with(scenario, rule))
    assert ruled.cost == pytest.approx(plain.cost, rel=0.01)


def planned_day(seed, *sizes, **chances):
    day = muster.load_scenario(random_day(seed, *sizes, **chances))
    return day, muster.plan(day, iterations=1500, chains=2)
