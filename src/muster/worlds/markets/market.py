"""The market at one robot's decision: who could do which task, and what each would bid for it.

A task is called a *lot*, and a place in its team a *seat*. The deciding robot is always bidder 0. Times count from the
decision, in the scenario's typical trips, and skills are in typical levels.
"""

from typing import NamedTuple

import numpy as np

from muster.arithmetic import TOLERANCE, Array
from muster.kernels.compiled import Record, flag, inner, records, routine

MOST_BIDDERS = 24  # the deciding robot and those nearest to it; the cap keeps a decision's cost linear in size
MOST_SEATS = 3
MOST_SLACK = 4.0
NO_LOT = -1

LOT = records(
    x="f8",
    y="f8",
    ready="f8",  # the time at which its members so far are all there
    members="f8",
    goods="f8",  # the goods that it needs beyond what its members bring
    duration="f8",  # the time until a member could set off for another lot
    worth="f8",  # the log of its prize for each robot, where tasks have prizes
    closes="f8",  # the time by which it should start, or 0 without a window
    row="i8",  # the row that the deciding robot has to choose for it, which may be a depot on the way
)
OFFER = records(arrival="f8", goods="f8")  # one bidder's offer for one lot; an infinite arrival means none


class Weights(NamedTuple):
    """The weights of a bid's terms, or the terms themselves.

    A bid is e to the power of the weighted sum of the terms. So the weight of `arrival` is the usual discount on time.
    """

    arrival: float  # the time until the bidder is there
    wait: float  # the time that the bidder would wait for the members so far
    delay: float  # the total time that the members so far would wait for the bidder
    closes: float  # the missing skills that the bidder has
    remaining: float  # the skills that the team would still lack with the bidder
    completes: float  # 1 if the team would then lack no skill
    joins: float  # 1 if the lot has members who wait for a skill that the bidder has
    brings: float  # the goods that the bidder brings, as far as they are needed
    finishes: float  # 1 if the bidder brings all the goods that are still needed
    duration: float
    worth: float = 0.0
    slack: float = 0.0  # the time from the bidder's arrival until the lot closes, from 0 to `MOST_SLACK`


class Market(NamedTuple):
    """The markets of D decisions, each with B bidders and T lots."""

    counts: Array  # [D] the number of bidders
    weights: Array  # [D, len(Weights)]
    paces: Array  # [D, B] the time for a unit of distance between lots
    levels: Array  # [D, B, skills]
    hears: Array  # [D, B, B] whether one bidder is in another's range
    lots: Array  # [D, T]
    gaps: Array  # [D, T, skills] the skills that each lot's team lacks
    offers: Array  # [D, B, T]
    fallback: Array  # [D] the deciding robot's row if it can bid for no lot
    may_abstain: Array  # [D] whether the deciding robot also takes the fallback if it wins no lot

    @staticmethod
    def blank(weights: Array, robots: int, lots: int, skills: int) -> "Market":
        decisions, bidders = len(weights), min(robots, MOST_BIDDERS)
        offers = np.zeros((decisions, bidders, lots), OFFER)
        offers["arrival"] = np.inf
        return Market(
            np.zeros(decisions, np.int64),
            weights,
            np.zeros((decisions, bidders)),
            np.zeros((decisions, bidders, skills)),
            np.ones((decisions, bidders, bidders), bool),
            np.zeros((decisions, lots), LOT),
            np.zeros((decisions, lots, skills)),
            offers,
            np.zeros(decisions, np.int64),
            np.zeros(decisions, bool),
        )


@routine
def bid(weights: Array, levels: Array, lot: Record, gaps: Array, arrival: float, goods: float) -> float:
    """Returns a bid for a lot. It is above 0 only if the bidder would add a skill or goods to the present team."""
    gap = closes = 0.0
    for skill in range(len(gaps)):
        gap += gaps[skill]
        closes += min(levels[skill], gaps[skill])
    brings = min(goods, lot.goods)
    if arrival == np.inf or closes + brings <= TOLERANCE:
        return 0.0
    figures = Weights(
        arrival=arrival,
        wait=max(lot.ready - arrival, 0.0),
        delay=max(arrival - lot.ready, 0.0) * lot.members * (gap > TOLERANCE),
        closes=closes,
        remaining=gap - closes,
        completes=flag(gap - closes <= TOLERANCE),
        joins=flag(lot.members > 0 and closes > TOLERANCE),
        brings=brings,
        finishes=flag(brings > TOLERANCE and goods >= lot.goods),
        duration=lot.duration,
        worth=lot.worth,
        slack=min(max(lot.closes - arrival, 0.0), MOST_SLACK),
    )
    exponent = 0.0
    for index in range(len(figures)):
        exponent += weights[index] * figures[index]
    return np.exp(min(max(exponent, -300.0), 300.0))


@inner
def bid_of(market: Market, decision: int, bidder: int, lot: int) -> float:
    offer, levels = market.offers[decision, bidder, lot], market.levels[decision, bidder]
    site, gaps = market.lots[decision, lot], market.gaps[decision, lot]
    return bid(market.weights[decision], levels, site, gaps, offer.arrival, offer.goods)


@routine
def fill_bids(market: Market, decision: int, bids: Array) -> None:
    for bidder in range(market.counts[decision]):
        for lot in range(bids.shape[1]):
            bids[bidder, lot] = bid_of(market, decision, bidder, lot)


@routine
def list_seats(market: Market, decision: int, bids: Array, seats: Array) -> int:
    """Writes the lot of each seat into `seats`, and returns their number.

    A lot has a seat for each typical bidder that it still needs.
    """
    count = 0
    for lot in range(bids.shape[1]):
        wanted, gap, bidders, closes, goods = 0.0, market.gaps[decision, lot].sum(), 0, 0.0, 0.0
        for bidder in range(market.counts[decision]):
            if bids[bidder, lot] > 0:
                bidders += 1
                goods += market.offers[decision, bidder, lot].goods
                for skill, level in enumerate(market.levels[decision, bidder]):
                    closes += min(level, market.gaps[decision, lot, skill])
        if closes > 0:
            wanted = gap / closes * bidders
        if goods > 0:
            wanted = max(wanted, market.lots[decision, lot].goods / goods * bidders)
        for _ in range(min(int(np.ceil(wanted - TOLERANCE)), MOST_SEATS, bidders)):
            seats[count] = lot
            count += 1
    return count


@routine
def row_for(market: Market, decision: int, lot: int, own_bids: Array) -> int:
    """Returns the deciding robot's row for the lot that it has won.

    If it has won none, it takes the lot that it bid most for at the outset, unless it may abstain.
    """
    if lot == NO_LOT and market.may_abstain[decision]:
        return market.fallback[decision]
    if lot == NO_LOT:
        lot = int(own_bids.argmax())
    return market.lots[decision, lot].row if own_bids[lot] > 0 else market.fallback[decision]


@routine
def keep_nearest(slots: Array, ranges: Array, count: int, slot: int, away: float) -> int:
    """Inserts a robot into a list of bidders that is sorted by `away`, and returns the list's new length."""
    place = count
    while place and ranges[place - 1] > away:
        if place < len(slots):
            slots[place], ranges[place] = slots[place - 1], ranges[place - 1]
        place -= 1
    if place < len(slots):
        slots[place], ranges[place] = slot, away
    return min(count + 1, len(slots))


@routine
def award(market: Market, decision: int, winner: int, sold: int) -> None:
    """Adds the winner to the team of the lot that was sold."""
    lot, offer, gaps = market.lots[decision, sold], market.offers[decision, winner, sold], market.gaps[decision, sold]
    lot.members += 1
    lot.ready = max(lot.ready, offer.arrival)
    lot.goods = max(lot.goods - offer.goods, 0.0)
    for skill in range(len(gaps)):
        gaps[skill] = max(gaps[skill] - market.levels[decision, winner, skill], 0.0)
