import itertools

import numpy as np
import pytest
from helpers import assert_checker_agrees, random_delivery, random_schedule
from scipy.optimize import linear_sum_assignment

import muster
from muster.worlds.markets.hungarian import SEAT, assign
from muster.worlds.markets.market import Market, Weights
from muster.worlds.markets.rules import MECHANISMS

RIVALS = list(MECHANISMS)
BY_TIME_ALONE = Weights(-1, *[0] * 9)


def market(arrivals, hears=None):
    """Each lot takes one bidder, and its row is 1 + its number. Bidder 0 decides."""
    bidders, lots = np.shape(arrivals)
    made = Market.blank(np.array([BY_TIME_ALONE], float), bidders, lots, 1)
    made.counts[:], made.offers["arrival"], made.offers["goods"] = bidders, arrivals, 1
    made.lots["goods"], made.lots["row"], made.lots["duration"] = 1, 1 + np.arange(lots), 100
    if hears is not None:
        made.hears[0] = hears
    return made


def test_the_assignment_has_the_highest_sum():
    random = np.random.default_rng(0)
    for bidders, spare in itertools.product(range(1, 9), range(4)):
        values = random.integers(0, 6, (bidders, bidders + spare)).astype(float)
        seats = np.zeros(bidders + spare, SEAT)
        assign(values, seats, np.zeros(bidders))
        taken = np.flatnonzero(seats["holder"] >= 0)
        assert sorted(seats["holder"][taken]) == [*range(bidders)]
        assert values[seats["holder"][taken], taken].sum() == values[linear_sum_assignment(values, True)].sum()


def test_only_the_assignment_gives_up_its_best_lot_for_the_sum():
    arrivals = [[0.1, 0.2], [0.15, 5]]
    assert {name: clear(market(arrivals))[0] for name, clear in MECHANISMS.items()} == {
        "auction": 1,
        "cbba": 1,
        "hungarian": 2,
    }


def test_cbba_agrees_with_the_auction_on_any_connected_network():
    """Choi, Brunet and How prove that it comes to the sequential greedy assignment."""
    random = np.random.default_rng(0)
    for _ in range(200):
        count = random.integers(1, 7)
        arrivals, place = random.random((count, count + random.integers(3))), random.permutation(count)
        in_a_line = abs(place[:, None] - place) <= 1
        assert MECHANISMS["cbba"](market(arrivals, in_a_line)) == MECHANISMS["auction"](market(arrivals))


def test_cbba_does_not_yield_to_a_bid_that_it_cannot_hear():
    arrivals = [[0.2, 0.3], [0.1, 5]]
    assert [MECHANISMS["cbba"](market(arrivals, hears))[0] for hears in (True, np.eye(2))] == [2, 1]


@pytest.mark.parametrize("draw", [random_delivery, random_schedule])
def test_the_checker_agrees_with_every_rival(draw):
    scenarios = [draw(seed) for seed in range(24)]
    assert_checker_agrees(scenarios, muster.evaluate(RIVALS, scenarios=scenarios, save_plans=True))


@pytest.mark.parametrize("world", ["delivery", "schedule"])
def test_each_rival_beats_the_nearest_rule(world):
    *rivals, nearest = muster.evaluate([*RIVALS, "nearest"], world=world, eval_episodes=16, split="validation").results
    assert max(each.mean("makespan") for each in rivals) < 0.95 * nearest.mean("makespan")
