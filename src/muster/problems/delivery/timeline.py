"""A delivery plan as tracks and sites."""

from muster.problems.delivery.checker import Replay
from muster.problems.delivery.scenario import DeliveryPlan, DeliveryRobot, DeliveryScenario
from muster.problems.scenario import kind_of
from muster.problems.timeline import Activity, Site, Span, Timeline, Track, describe_needs, record_level


def _group(scenario: DeliveryScenario, robot: DeliveryRobot) -> str:
    return f"fleet {robot.fleet}" if len(scenario.fleets) == 2 else kind_of(robot)


def timeline(scenario: DeliveryScenario, plan: DeliveryPlan) -> Timeline:
    replay, scenario = Replay(scenario, plan), scenario.flattened()
    tracks = [
        Track(robot.name, _group(scenario, robot), [(0, *robot.position)], load=[(0, robot.capacity)])
        for robot in scenario.robots
    ]
    tasks = {
        task.name: Site(
            task.name, *task.position, True, describe_needs(task.needs), task.release, left=[(0, task.amount)]
        )
        for task in scenario.tasks
    }
    while not replay.over:
        step, carriers = replay.step, replay.carriers.values()
        replay.take_choices()
        before = [(carrier.position, carrier.load, carrier.target) for carrier in carriers]
        replay.play_step()
        for track, carrier, (position, load, target) in zip(tracks, carriers, before):
            activity: Activity = "wait" if carrier.load == load else "load" if carrier.load > load else "work"
            record_level(track.load, step, carrier.load)
            if carrier.is_out(step):
                track.record(Span(step, step + 1, "out", ""), *position)
            elif target:
                activity = "travel" if carrier.position != position else activity
                track.record(Span(step, step + 1, activity, target.name), *carrier.position)
                if target.name in tasks and target.name not in replay.left:
                    tasks[target.name].done = step + 1
                if target.name in tasks:
                    record_level(tasks[target.name].left, step, replay.left.get(target.name, 0))
    depots = [Site(depot.name, *depot.position, False) for depot in scenario.depots]
    return Timeline(replay.step, tracks, [*depots, *tasks.values()])
