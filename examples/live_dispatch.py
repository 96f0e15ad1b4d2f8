"""Drives a Dispatcher from a loop of its own, through a breakdown and a new task. Metres, kilograms, seconds."""

import math

from muster import DepotState, Dispatcher, FleetState, RobotState, TaskState

TICK = 5.0


def play(state):
    """Stands in for the real fleet: robots drive, load and unload for one tick."""
    sites = {site.name: site for site in [*state.depots, *state.tasks]}
    for robot in state.robots:
        if robot.out or robot.target not in sites:
            continue
        site = sites[robot.target]
        if away := math.dist(robot.position, site.position):
            share = robot.speed * TICK / away
            nearer = tuple(a + share * (b - a) for a, b in zip(robot.position, site.position))
            robot.position = site.position if share >= 1 else nearer
        elif isinstance(site, DepotState):
            robot.load = min(robot.capacity, robot.load + robot.rate * TICK)
        else:
            team = [other for other in state.robots if other.position == site.position and not other.out]
            if all(sum(member.skills.get(skill, 0) for member in team) >= need for skill, need in site.needs.items()):
                given = min(robot.load, robot.rate * TICK, site.amount)
                robot.load, site.amount = robot.load - given, site.amount - given
    state.time += TICK


def drive(decide):
    """`decide` gives the new targets for a state, as pairs of names."""

    def robot(name, speed, capacity, **skills):
        return RobotState(
            name=name, position=(0, 0), speed=speed, capacity=capacity, load=capacity, rate=2, skills=skills
        )

    state = FleetState(
        time=0,
        depots=[DepotState(name="store", position=(0, 0))],
        robots=[robot("mule-1", 1.5, 80, arm=1), robot("mule-2", 1.5, 80, arm=1), robot("scout", 3, 20, lidar=1)],
        tasks=[
            TaskState(name="gate", position=(220, 40), amount=150, needs={"arm": 2}),
            TaskState(name="tower", position=(-90, 180), amount=90, needs={"arm": 1, "lidar": 1}),
        ],
    )
    robots = {each.name: each for each in state.robots}
    while any(task.amount for task in state.tasks) and state.time < 10_000:
        robots["mule-2"].out = 100 <= state.time < 400
        if state.time == 200:
            state.tasks.append(TaskState(name="shed", position=(60, -150), amount=60))
        for name, target in decide(state):
            if target != robots[name].target:
                print(f"{state.time:5.0f} s  {name} -> {target or 'hold'}")
            robots[name].target = target
        play(state)
    print(f"{sum(task.amount for task in state.tasks):g} kg left after {state.time:.0f} s")
    return state


def main(method="pretrained"):
    dispatcher = Dispatcher(method)
    return drive(lambda state: dispatcher.decide(state).items())


if __name__ == "__main__":
    main()
