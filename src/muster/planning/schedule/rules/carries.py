"""A task that ends elsewhere moves its team."""

from muster.kernels.compiled import inner
from muster.planning.schedule.instance import Instance
from muster.planning.schedule.roads import distance


@inner
def carried(instance: Instance, robot: int, task: int) -> float:
    """Returns how far a robot moves during a task."""
    job = instance.stops[task]
    if job.place == job.exit:
        return 0.0
    member = instance.robots[robot]
    return member.odometer * distance(instance.roads, member.profile, job.place, job.exit)
