"""Plants on random layouts with dead ends, which mix the rules of a schedule."""

import numpy as np

import muster

RULES = (
    *("teams", "pairs", "windows", "prizes", "batteries", "depots", "breaks", "shifts", "lags", "docks", "setups"),
    *("carries", "open", "radius", "zones", "limits", "one_way", "following", "duty", "range", "rota", "allowed"),
)


def corridor(length, sidings=(), **fields):
    nodes = {f"n{x}": [x, 0] for x in range(length)} | {f"s{x}": [x, 1] for x in sidings}
    lanes = [[f"n{x}", f"n{x + 1}"] for x in range(length - 1)] + [[f"n{x}", f"s{x}"] for x in sidings]
    return {"nodes": nodes, "lanes": lanes} | fields


def day_of(layout, starts, tasks, **robot):
    robots = [
        {"name": f"r{n}", "position": node, "speed": 1, "returns": False} | robot for n, node in enumerate(starts)
    ]
    tasks = [{"name": f"t{n}", "duration": 1} | task for n, task in enumerate(tasks)]
    return {"world": "schedule", "layout": layout, "robots": robots, "tasks": tasks}


def random_layout(random, rules, size):
    """A tree on a grid, with a few loops. Gives it with its dead ends."""
    cells, lanes = [(0, 0)], []
    while len(cells) < size:
        x, y = (
            cells[random.integers(max(len(cells) - 6, 0), len(cells))]
            if random.random() < 0.6
            else cells[random.integers(len(cells))]
        )
        across, up = [(1, 0), (-1, 0), (0, 1), (0, -1)][random.integers(4)]
        if (cell := (x + across, y + up)) not in cells:
            cells.append(cell)
            lanes.append({"from": f"{x}_{y}", "to": f"{cell[0]}_{cell[1]}"})
    joined = {frozenset((lane["from"], lane["to"])) for lane in lanes}
    for x, y in cells:
        for other in ((x + 1, y), (x, y + 1)):
            ends = f"{x}_{y}", f"{other[0]}_{other[1]}"
            if other in cells and frozenset(ends) not in joined and random.random() < 0.3:
                loop = {"one_way": "one_way" in rules} | ({"allowed": ["r0"]} if "allowed" in rules else {})
                lanes.append({"from": ends[0], "to": ends[1]} | loop)
    for lane in lanes:
        lane |= {"zone": f"z{random.integers(3)}"} if "zones" in rules and random.random() < 0.2 else {}
        lane |= {"speed_limit": 0.6} if "limits" in rules and random.random() < 0.3 else {}
    return _with_dead_ends({f"{x}_{y}": [3 * x, 2.5 * y] for x, y in cells}, lanes)


def layout_of_building(file, node, **options):
    """The part of an Open-RMF file that can be reached from that node, with its dead ends."""
    robot = {"name": "scout", "position": node, "speed": 1}
    day = {"world": "schedule", "layout": {"file": file} | options, "robots": [robot], "tasks": []}
    layout, reached = muster.load_scenario(day).layout, {node}
    for _ in layout.nodes:
        reached |= {end for lane in layout.lanes if reached & {lane.from_, lane.to} for end in (lane.from_, lane.to)}
    lanes = [lane.model_dump(exclude={"allowed"}) for lane in layout.lanes if lane.to in reached]
    return _with_dead_ends({name: point for name, point in layout.nodes.items() if name in reached}, lanes)


def _with_dead_ends(nodes, lanes):
    ends = [node for lane in lanes for node in (lane["from"], lane["to"])]
    return {"nodes": nodes, "lanes": lanes}, [node for node in nodes if ends.count(node) == 1]


def random_plant(seed, rules=None, robots=None, tasks=None, building=None):
    """Without `rules`, each has its chance. Without a `building`, the layout is random too."""
    random = np.random.default_rng([seed, 30])
    rules = {rule for rule in RULES if random.random() < 0.3} if rules is None else set(rules)
    count = robots or int(random.integers(2, 6))
    layout, dead_ends = building or random_layout(random, rules, 6 * count + int(random.integers(10)))
    nodes = [
        *dict.fromkeys([*random.permutation(dead_ends).tolist(), *random.permutation([*layout["nodes"]]).tolist()])
    ]
    starts, places = nodes[:count], nodes[count : count + 8]
    station = layout["lanes"][random.integers(len(layout["lanes"]))]
    layout = layout | {"stations": {"press": [station["from"], station["to"]]}}
    day = {"world": "schedule", "name": f"plant-{seed}", "layout": layout, "following": "following" in rules}
    day["objective"] = [{"makespan": 1}, {"travel": 1}, {"response": 1, "travel": 1}][seed % 3]
    day["robots"] = [_robot(random, rules, f"r{number}", start) for number, start in enumerate(starts)]
    # A battery lasts for a few trips across any layout.
    extent = np.ptp([*layout["nodes"].values()], axis=0).sum()
    for battery in (robot["battery"] for robot in day["robots"] if "battery" in robot and building):
        battery["per_distance"] = 30 / extent
    day["tasks"] = []
    while len(day["tasks"]) < (tasks or 3 * count):
        day["tasks"] += _tasks(random, rules, places, day["tasks"])
    day |= {"chargers": [{"name": "bay", "position": places[-1], "rate": 8}]} if "batteries" in rules else {}
    day |= {"depots": [{"name": "store", "position": places[-2], "duration": 4}]} if "depots" in rules else {}
    return muster.load_scenario(day | ({"resources": {"dock": 1}} if "docks" in rules else {}))


def _robot(random, rules, name, start):
    shifts = [{"available_until": 200}, {"available_from": 260, "available_until": 900}]
    by_rule = {
        "batteries": {"battery": {"capacity": 260, "charge": 150, "reserve": 20, "per_distance": 1, "per_work": 1}},
        "breaks": {"breaks": [{"name": "tea", "duration": 15, "release": 30, "latest_start": 90}]},
        "shifts": {"available_from": int(random.integers(20)), "available_until": 450},
        "open": {"returns": False},
        "radius": {"radius": float(random.choice([0.4, 1.2]))},
        "duty": {"max_duty": 300},
        "range": {"range": 300},
        "rota": {"shifts": shifts},
    }
    robot = {"name": name, "position": start, "speed": float(random.choice([1, 1.5])), "capacity": 2}
    return robot | {
        key: value
        for rule in sorted(rules & by_rule.keys())
        if random.random() < 0.7
        for key, value in by_rule[rule].items()
    }


def _tasks(random, rules, places, earlier):
    def some(rule):
        return rule in rules and random.random() < 0.35

    release, name = int(random.integers(100)), f"t{len(earlier)}"
    task = {"name": name, "position": str(random.choice(places)), "duration": int(random.choice([0, 4, 12]))}
    task |= {"position": "press", "team_size": 2} if some("teams") else {}
    task |= {"release": release, "latest_start": release + 80} if some("windows") else {}
    task |= {"prize": 300} if some("prizes") else {}
    task |= {"uses": "dock"} if some("docks") else {}
    task |= {"setup": 3} if some("setups") else {}
    if earlier and some("lags"):
        task["after"] = [{"task": earlier[-1]["name"], "min": 2} | ({"max": 120} if random.random() < 0.5 else {})]
    if "team_size" not in task and some("carries"):
        task |= {"end": str(random.choice(places)), "duration": 30}
    elif "team_size" not in task and some("pairs"):
        drop = {"name": f"t{len(earlier) + 1}", "position": str(random.choice(places)), "duration": 2, "delivers": name}
        return [task | {"pickup": 1}, drop | ({"prize": 300} if "prize" in task else {})]
    return [task | ({"delivery": 1} if some("depots") else {})]
