"""Random instances like those of Li and Lim, Schneider and Brandimarte, and like the factories, to tune on."""

import numpy as np

import muster

FEWEST_ROBOTS = {"robots": 100_000, "travel": 1}


def _customers(random, count, side, horizon, width, with_windows=0.75):
    """Half of them are in towns, and that share has a window."""
    towns, home = random.uniform(0, side, (count // 12, 2)), np.full(2, side / 2)
    for number in range(count):
        position = random.normal(random.choice(towns), 3) if number % 2 else random.uniform(0, side, 2)
        trip = np.hypot(*(position - home))
        middle = random.uniform(trip, horizon - trip - 10)
        half = width / 2 if random.random() < with_windows else horizon
        window = {"release": max(middle - half, 0), "latest_start": min(middle + half, horizon)}
        yield {"name": f"c{number}", "position": position.tolist(), "duration": 10} | window


def _day(name, van, tasks, **more):
    entries = {"name": name, "objective": FEWEST_ROBOTS, "robots": [van], "tasks": tasks}
    return {"world": "schedule"} | entries | more


def pickups(seed, stops=400):
    """The tasks of a good plan's routes are paired at random. Odd seeds have long routes."""
    random, side = np.random.default_rng(seed), 10 * stops**0.5 * (0.7 if stops < 200 else 1)
    horizon = side * (16 if seed % 2 else 3)
    van = {"name": "van", "count": stops // 4, "position": [side / 2] * 2, "speed": 1, "available_until": horizon}
    tasks = {each["name"]: each for each in _customers(random, stops, side, horizon, horizon / 30, 0.5)}
    plan = muster.plan(_day("", van, [*tasks.values()]) | {"name": "alone"}, iterations=150_000, chains=1)
    paired = []
    for route in plan.task_names().values():
        for first, second in np.sort(random.permutation(len(route))[: len(route) // 2 * 2].reshape(-1, 2)):
            paired += [tasks[route[first]] | {"pickup": int(random.integers(5, 35))}]
            paired += [tasks[route[second]] | {"delivers": route[first]}]
    return muster.load_scenario(_day(f"pickups-{seed}", van | {"capacity": 1000 if seed % 2 else 200}, paired))


def charging(seed):
    """Odd seeds have long routes and large batteries."""
    random, side = np.random.default_rng(seed), 70
    horizon, capacity = (1000, 190) if seed % 2 else (240, 65)
    van = {"name": "van", "count": 25, "position": [side / 2] * 2, "speed": 1, "available_until": horizon}
    van |= {"capacity": 1000 if seed % 2 else 200, "battery": {"capacity": capacity, "per_distance": 1}}
    places = [van["position"], *random.uniform(0, side, (20, 2)).tolist()]
    chargers = [{"name": f"s{n}", "position": place, "rate": capacity / 30} for n, place in enumerate(places)]
    tasks = [each | {"delivery": 15} for each in _customers(random, 100, side, horizon - 30, horizon / 6)]
    return muster.load_scenario(_day(f"charging-{seed}", van, tasks, chargers=chargers))


def job_shop(seed):
    random = np.random.default_rng(seed)
    machines = [f"m{number}" for number in range(random.integers(5, 16))]

    def step(job, number):
        able = random.choice(machines, random.integers(1, 5), replace=False)
        entry = {"name": f"j{job}-{number}", "position": [0, 0], "after": [f"j{job}-{number - 1}"][:number]}
        return entry | {"durations": {str(machine): int(random.integers(5, 30)) for machine in able}}

    robots = [{"name": name, "position": [0, 0], "speed": 1} for name in machines]
    tasks = [step(job, number) for job in range(random.integers(15, 30)) for number in range(random.integers(6, 12))]
    return muster.load_scenario({"world": "schedule", "name": f"shop-{seed}", "robots": robots, "tasks": tasks})


def factory(seed, moves=200):
    random = np.random.default_rng(seed)
    places = random.uniform([0, 0], [240, 160], (20, 2)).round(1).tolist()
    battery = {"capacity": 100, "reserve": 10, "per_distance": 0.02, "per_work": 0.3}
    alike = {"count": moves // 50, "battery": battery, "available_until": 480}
    robots = [
        {"name": "cart", "position": places[0], "speed": 60, "skills": {"tote": 1}, "capacity": 3} | alike,
        {"name": "tug", "position": places[1], "speed": 40, "skills": {"pull": 1}} | alike,
    ]
    tasks = []
    for number in range(moves):
        (origin, goal), release = random.choice(places, 2, replace=False).tolist(), int(random.integers(420))
        if random.random() < 1 / 6:
            move = {"name": f"pallet-{number}", "position": origin, "end": goal, "needs": {"pull": 2}, "uses": "dock"}
            duration = round(4 + np.hypot(*np.subtract(goal, origin)) / 40, 1)
            tasks.append(move | {"duration": duration, "release": release, "due": release + 30, "prize": 5000})
        else:
            tote, get = {"needs": {"tote": 1}, "duration": 2, "prize": 1000}, f"get-{number}"
            tasks.append(
                tote | {"name": get, "position": origin, "pickup": int(random.integers(1, 3)), "release": release}
            )
            tasks.append(tote | {"name": f"put-{number}", "position": goal, "delivers": get, "due": release + 25})
    chargers = [{"name": f"bay-{n}", "position": places[n], "rate": 2, "plugs": 1} for n in range(2)]
    day = {"world": "schedule", "name": f"factory-{seed}", "objective": {"travel": 1, "lateness": 10}}
    return muster.load_scenario(
        day | {"resources": {"dock": 1}, "chargers": chargers, "robots": robots, "tasks": tasks}
    )
