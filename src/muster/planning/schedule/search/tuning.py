"""The settings of the search by routes. benchmarks/tune_search.py tunes them."""

from muster.kernels.structs import Struct

TINY = 12  # tasks. For so few, the usual settings find the best plan, whatever the objective.


class Tuning(Struct):
    first_temperature: float = 1.5  # in typical costs of a task
    last_temperature: float = 0.033
    prize_heat: float = 0.8  # the share of a typical prize that counts as a typical cost, if that is more
    leg_heat: float = 1.8  # the same, of the cost of a mean leg
    discount: float = 0.5  # on travel at first, if all tasks are optional;
    discount_until: float = 0.95  # it runs out when this share of the cooling is done
    route_bonus: float = 1.5  # at first, in typical trips;
    bonus_until: float = 0.85  # the same
    tolerance: float = 0.0  # how far a half-rebuilt plan may be beyond acceptance before it is dropped

    most_removed: float = 19.0
    longest_string: float = 20.0
    split_chance: float = 0.17  # that a string keeps some tasks in its middle
    related_chance: float = 0.0  # that tasks go out for being near in time, and not as strings
    critical_chance: float = 0.0  # that a ruin starts on a longest path
    room_chance: float = 0.5  # that it makes room for one task
    looks: float = 9.0  # at random tasks, for some that are left out
    most_retried: float = 3.0
    shake_chance: float = 0.22  # that a ruined route has a break moved

    by_window: float = 0.11  # how much the time between two windows counts beside the travel between two tasks
    neighbours: float = 10.0  # whose gaps a task is offered
    reach: float = 3.0  # how many gaps on each side of a removed task are offered to all
    spares: float = 2.0  # draws of a robot, to find an unused one
    few_tasks: float = 150.0  # up to so many, every gap is offered

    insist_chance: float = 0.055
    waiting: float = 0.18  # the price of waiting for a team, against that of travelling as long
    blink: float = 0.03  # the chance that an offer is overlooked (Christiaens and Vanden Berghe, 2020)

    swap_chance: float = 0.28  # that twins swap the rest of their routes after a ruin,
    swap_allowance: float = 3.7  # at so many typical costs at most
    polish_chance: float = 0.3  # that they do so after the insertions, where it pays

    pricing_chance: float = 1.0  # that each insertion is priced with the best calls
    recall_chance: float = 0.3  # that a route's calls are chosen anew, though they will do
    labels: float = 5.0  # that are kept at a stop when calls are chosen,
    widest: float = 12.0  # within so many typical costs of the cheapest
    supply_tolerance: float = 0.0  # how far beyond acceptance a plan may be, for its calls to be worth choosing
