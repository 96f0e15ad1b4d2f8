"""What the robots of an episode believe, and the messages that are on the air.

A *mind* holds one robot's beliefs. There are M of them: one for each robot, and a last one for the base. A message
takes `delay` steps, so the arrays of sent messages are ring buffers of D = delay + 1 steps.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import records
from muster.problems.delivery.radio import Radio
from muster.worlds.delivery.tables import Tables
from muster.worlds.talk import GATE_INPUTS

NEVER = -1  # the step of a record that does not exist yet
UNLIMITED = 2**40
# A method may add a note to its robots' messages. These are the sorts of notes, and how many numbers each holds.
NO_NOTES, BIDS, ROUTES = range(3)
NOTES = {"": NO_NOTES, "bids": BIDS, "routes": ROUTES}
NOTE_WIDTHS = {NO_NOTES: 0, BIDS: 4, ROUTES: 17}

CHANNEL = records(
    range="f8",
    loss="f8",
    blackout_share="f8",
    blackout_steps="f8",
    delay="i8",
    relayed="i8",
    budget="f8",
    sensing="f8",
    byte_price="f8",
    switch_price="f8",
    # The following three fields say how far the present step has got.
    has_begun="?",
    thought="i8",  # the number of robots that have updated their beliefs
    spoken="i8",  # the number of robots that have had their turn to send
    # The following fields add up the metrics.
    bytes="i8",
    ages="f8",  # the summed ages of the robots' records of each other, over all steps
    beliefs="f8",  # the number of records in that sum
    wasted_trips="i8",
    calls="i8",
    price="f8",  # the price of the bytes and switches so far, in steps
    charged="f8",  # the part of `price` that rewards have already charged
)
MIND = records(
    trip="f8",  # the steps of a typical trip, by the tasks that it knows
    changes="i8",  # the count of changed targets and finished tasks that it knows of
    heard_at="i8",
    regained_at="i8",  # when it last heard somebody after a silence
    news_at="i8",  # when it last learned of something that makes all robots decide
    sent_at="i8",
    spent="i8",  # the bytes that it has sent
    progress_at="i8",  # when it last learned that goods had been delivered
    rendezvous="i8",  # the row that it goes to after a long lull, or `HOLD`
    is_asking="?",  # whether it is on its way to the first depot, to read of late tasks
    has_thought="?",  # whether it has had its first slot
    was_out="?",
    # The following flags say what it has learned since its last slot.
    has_heard="?",
    knows_progress="?",
    knows_a_new_task="?",
    has_own_news="?",
    # The following fields say what it has to tell.
    changed_at="i8",  # when it last changed its target
    has_a_change="?",  # whether it has changed its target or seen a task finished since its last message
    # The `untold` flags count from the last message that it sent while it could hear others.
    untold_target="?",
    untold_end="?",
    untold_progress="?",
    knows_better="?",  # whether the last message that it heard lacked a target or a finished task that it knows of
)
# One robot's record of another, as the wire carries it. The last three fields are not sent.
PEER = records(
    x="f4",
    y="f4",
    load="f4",
    time="i4",
    robot="u2",
    target="u2",
    last_task="u2",
    waited="u2",
    present="?",
    is_missing="?",  # whether the robot has been silent for so long that it counts as out
    is_news="?",
    sent_at="i4",
)
# A robot's record of a task, or of a depot that can run out. The last four fields are not sent.
SITE = records(
    left="f8",
    time="i4",  # the step of the record, or `NEVER` for a task that the robot has not heard of
    row="u2",
    is_described="?",  # whether its place and needs are known or, in a message, are included
    is_late="?",
    is_worth_telling="?",  # whether it differs from what all robots knew at the start
    is_news="?",
    sent_at="i4",
)
# The head of a message: its numbers of records, and where it was sent from.
HEAD = records(is_sent="?", peers="i8", sites="i8", x="f8", y="f8", has_routes="?")


class Radios(NamedTuple):
    channels: Array  # [B]
    cut_off: Array  # [B, M]
    minds: Array  # [B, M]
    peers: Array  # [B, M, N]
    sites: Array  # [B, M, T]
    notes: Array  # [B, M, M, width] each mind's copy of every other's note; the base keeps each robot's route here
    sent_heads: Array  # [B, D, M]
    sent_peers: Array  # [B, D, M, N]
    sent_sites: Array  # [B, D, M, T]
    sent_notes: Array  # [B, D, M, M, width]
    scores: Array  # [B, GATE_INPUTS] the gradient of the log-probability of all the send gate's draws


class RadioTables(NamedTuple):
    """The fields of `Tables` and of `Radios` in one, since a world restarts and saves a flat list of arrays."""

    episodes: Array
    fleets: Array
    robots: Array
    rows: Array
    skills: Array
    needs: Array
    skill_weights: Array
    outages: Array
    channels: Array
    cut_off: Array
    minds: Array
    peers: Array
    sites: Array
    notes: Array
    sent_heads: Array
    sent_peers: Array
    sent_sites: Array
    sent_notes: Array
    scores: Array

    @property
    def truth(self) -> Tables:
        return Tables(*self[: len(Tables._fields)])

    @property
    def radios(self) -> Radios:
        return Radios(*self[len(Tables._fields) :])


def blank_radios(truth: Tables, settings: Sequence[Radio], notes: int) -> Radios:
    """Returns empty radio tables. `settings` has a radio for each episode, or one for all."""
    (episodes, robots), rows = truth.robots.shape, truth.rows.shape[1]
    minds, width = robots + 1, NOTE_WIDTHS[notes]
    on_the_air = episodes, 1 + max(radio.delay for radio in settings), minds
    channels = np.zeros(episodes, CHANNEL)
    for name in Radio.model_fields:
        values = (getattr(radio, name) for radio in settings)
        channels[name] = [UNLIMITED if value is None else value for value in values]
    return Radios(
        channels,
        np.zeros((episodes, minds), bool),
        np.zeros((episodes, minds), MIND),
        np.zeros((episodes, minds, robots), PEER),
        np.zeros((episodes, minds, rows), SITE),
        np.zeros((episodes, minds, minds, width), np.float32),
        np.zeros(on_the_air, HEAD),
        np.zeros((*on_the_air, robots), PEER),
        np.zeros((*on_the_air, rows), SITE),
        np.zeros((*on_the_air, minds, width), np.float32),
        np.zeros((episodes, GATE_INPUTS)),
    )


def radio_of(channel: np.void) -> Radio:
    values = {name: channel[name].item() for name in Radio.model_fields}
    return Radio.model_validate({name: value for name, value in values.items() if value != UNLIMITED})
