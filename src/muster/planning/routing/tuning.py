"""The settings of the search by routes."""

from typing import NamedTuple


class Tuning(NamedTuple):
    first_temperature: float = 1.5  # in typical costs of a task
    last_temperature: float = 0.03
    mean_removed: float = 10.0
    longest_string: float = 16.0
    by_window: float = 0.27  # how much the time between two windows counts beside the travel between two tasks
    looks: float = 20.0  # at random tasks, for some that are left out
    most_retried: float = 2.0
    break_chance: float = 0.22  # that a ruined route has a break moved
    insist_chance: float = 0.08
    waiting: float = 0.27  # the price of waiting for a team, against that of travelling as long
    blink: float = (
        0.01  # overlooked offers let the search leave the greedy choice (Christiaens and Vanden Berghe, 2020)
    )
    prize_heat: float = 0.65  # the share of a typical prize that counts as a typical cost, if that is more
