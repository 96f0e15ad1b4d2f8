"""The settings of the search by meetings."""

from typing import NamedTuple


class Tuning(NamedTuple):
    first_temperature: float = 0.4  # in typical trips
    last_temperature: float = 0.05
    peak: float = 3.0  # the weight of the makespan, beside that of all robots' finishing times
    toil: float = 0.2  # that of the steps that robots travel
    price: float = 3.0  # in trips, at first, of a load that is not delivered
    unfinished: float = 0.03  # in loads: what it adds that a task is not finished
    complete_share: float = 0.3  # of the time in which the plan should deliver everything; the price follows this
    reach: float = 0.7  # how far apart in the list the meetings of one change are, for each robot
    second_change: float = 0.15  # the chance of one
    choosiness: float = 0.25  # for each robot of the fleet, how many are looked at to find one that is near
    twin_chance: float = 0.7
    # How often each change is tried.
    reorder: float = 2.0
    replace: float = 2.0
    invite: float = 1.0
    dismiss: float = 1.0
    refill: float = 2.0
    exchange: float = 2.0
    call: float = 1.0
    call_off: float = 0.5
    swap_tasks: float = 1.0
    bring_forward: float = 0.5


FIRST_CHANGE = Tuning._fields.index("reorder")
