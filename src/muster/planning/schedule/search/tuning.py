"""The settings of the search by routes. benchmarks/tune_search.py tunes them."""

from muster.kernels.structs import Struct

TINY_TASK_COUNT = 12  # the number of tasks up to which the usual settings find the best plan, whatever the objective


class Tuning(Struct):
    first_temperature: float = 1.5  # the temperature at the start, in typical costs of a task
    last_temperature: float = 0.033
    prize_heat: float = 0.8  # the share of a typical prize that counts as a typical cost, if that is more
    leg_heat: float = 1.8  # the multiple of a median leg's cost that counts as a typical cost, if that is more
    discount: float = 0.5  # the discount on travel at the start, if all tasks are optional
    discount_until: float = 0.95  # the share of the cooling at which the discount has run out
    route_bonus: float = 1.5  # the bonus for each used route at the start, in typical trips
    bonus_until: float = 0.85  # the share of the cooling at which the bonus has run out
    tolerance: float = 0.0  # how far a half-rebuilt plan may be beyond acceptance before it is dropped

    most_removed: float = 19.0  # the most tasks that a ruin sets out to remove
    longest_string: float = 20.0
    split_chance: float = 0.17  # the chance that a string keeps some tasks in its middle
    related_chance: float = 0.0  # the chance that a ruin removes related tasks, and not strings
    critical_chance: float = 0.0  # the chance that a ruin starts on a longest path
    room_chance: float = 0.5  # the chance that a ruin makes room for one task
    looks: float = 9.0  # the number of random tasks that a ruin draws, to find some that are left out
    most_retried: float = 3.0  # the most of those left-out tasks that get another chance
    shake_chance: float = 0.22  # the chance that a ruined route has a break moved

    by_window: float = 0.11  # the weight of the time between two tasks' windows, relative to the travel time
    neighbours: float = 10.0  # the number of nearby visits whose gaps a task is offered, for each seat up to three
    reach: float = 3.0  # how many gaps on each side of a removed task are offered to all
    spares: float = 2.0  # the number of robots that a ruin draws, to find unused ones
    few_tasks: float = 150.0  # the number of tasks up to which every gap is offered

    insist_chance: float = 0.055  # the chance that an iteration inserts tasks even at a loss
    waiting: float = 0.18  # the price of waiting for a team, against that of travelling as long
    blink: float = 0.03  # the chance that an offer is overlooked (Christiaens and Vanden Berghe, 2020)

    swap_chance: float = 0.28  # the chance that twins try to swap the rest of their routes after a ruin
    swap_allowance: float = 3.7  # the most that such a swap may cost, in typical costs
    polish_chance: float = 0.3  # the chance that twins make the swaps that pay after the insertions

    pricing_chance: float = 1.0  # the chance that an iteration prices each insertion with the best calls
    recall_chance: float = 0.3  # the chance that a route's calls are chosen anew, though they are feasible
    labels: float = 5.0  # the most labels that are kept at a stop when calls are chosen
    widest: float = 12.0  # how much more than the cheapest a kept label may cost, in typical costs
    supply_tolerance: float = 0.0  # how far beyond acceptance a plan may be, for its calls to be worth choosing
