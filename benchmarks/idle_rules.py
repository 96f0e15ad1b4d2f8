"""For each rule, a way to add it to a scenario of the published families so that it binds nothing."""

import muster

FAR = 10_000


def _edit(table, **fields):
    def edit(data):
        data[table][0].update(fields)

    return edit


def _weigh(**weights):
    return lambda data: data.update(objective={"makespan": 1, **weights})


def _lag(**lag):
    return lambda data: data["tasks"][0].update(after=[{"task": data["tasks"][1]["name"], **lag}])


def _carry(data):
    x, y = data["tasks"][0]["position"]
    data["tasks"][0]["end"] = [x + 1e-6, y]


def _load(data):
    data["tasks"][0]["pickup"] = 1
    for robot in data["robots"]:
        robot["capacity"] = 1


def _share(data):
    data["resources"] = {"dock": 1}
    data["tasks"][0]["uses"] = {"dock": 1}


def _time_by_robot(data):
    task = data["tasks"][0]
    task["durations"] = {data["robots"][0]["name"]: task["duration"]}


def _allow_all(data):
    data["tasks"][0]["allowed"] = [robot["name"] for robot in data["robots"]]


IDLE_RULES = {
    "ranges": _edit("robots", range=FAR),
    "shifts": _edit("robots", available_until=FAR),
    "breaks": _edit("robots", breaks=[{"duration": 1, "release": FAR, "latest_start": FAR}]),
    "windows": _edit("tasks", deadline=FAR),
    "prizes": _edit("tasks", prize=FAR),
    "lateness": _edit("tasks", due=FAR),
    "lags": _lag(max=FAR),
    "carries": _carry,
    "travel": _weigh(travel=1e-6),
    "fleet": _weigh(robots=1e-6),
    "changes": _weigh(changes=1e-6),
    "loads": _load,
    "batteries": _edit("robots", battery={"capacity": FAR, "per_distance": 1}),
    "resources": _share,
    "appointments": _edit("tasks", windows=[[0, FAR], [2 * FAR, 3 * FAR]]),
    "durations": _time_by_robot,
    "eligibility": _allow_all,
    "setups": _edit("tasks", setup=1e-6),
    "overtime": _edit("robots", available_until=FAR, max_overtime=1),
    "duty": _edit("robots", max_duty=FAR),
    "workload": _weigh(max_workload=1e-6),
    "response": _weigh(response=1e-7),
}


def without_and_with(scenario, rule):
    """A lag orders its tasks, so both have that order."""
    data = scenario.model_dump(mode="json")
    if rule == "lags":
        _lag()(data)
    plain = muster.load_scenario(data)
    IDLE_RULES[rule](data)
    return plain, muster.load_scenario(data)
