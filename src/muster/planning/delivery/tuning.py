"""The settings of the search by meetings."""

from typing import NamedTuple


class Tuning(NamedTuple):
    first_temperature: float = 0.4  # the starting temperature, in typical trips
    last_temperature: float = 0.05
    peak: float = 3.0  # the weight of the makespan, beside that of all robots' finishing times
    toil: float = 0.2  # the weight of the steps that robots travel
    price: float = 3.0  # the initial price of an undelivered load, in typical trips
    unfinished: float = 0.03  # the extra penalty for each unfinished task, in typical loads
    complete_share: float = 0.3  # the share of the time in which the plan should be complete; the price adapts
    reach: float = 0.7  # how far apart in the list the meetings of one change are, per robot of the fleet
    second_change: float = 0.15  # the chance that a trial makes two changes
    choosiness: float = 0.25  # the share of the fleet that is compared to find a robot that is near
    twin_chance: float = 0.7  # the chance that an exchange looks for a robot with the same skills
    # The relative frequency of each kind of change, in the order of the constants in `changes.py`.
    reorder: float = 2.0
    replace: float = 2.0
    invite: float = 1.0
    dismiss: float = 1.0
    refill: float = 2.0
    exchange: float = 2.0
    call: float = 1.0  # the frequency of adding a meeting
    call_off: float = 0.5  # the frequency of removing a meeting
    swap_tasks: float = 1.0
    bring_forward: float = 0.5


FIRST_CHANGE = Tuning._fields.index("reorder")
