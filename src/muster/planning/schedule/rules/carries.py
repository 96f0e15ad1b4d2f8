"""A task that ends elsewhere moves its team."""

from muster.kernels.compiled import inner
from muster.planning.schedule.instance import Instance
from muster.planning.schedule.roads import distance


@inner
def carried(instance: Instance, robot: int, task: int) -> float:
    """Returns how far a robot moves during a task."""
    stop = instance.stops[task]
    if stop.place == stop.exit:
        return 0.0
    member = instance.robots[robot]
    return member.odometer * distance(instance.roads, member.profile, stop.place, stop.exit)
