"""What the robots of an episode believe, and the messages that are on the air.

There are M minds: one for each robot, and last that of the base. A message takes `delay` steps, so D = delay + 1 steps
have room for theirs.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import records
from muster.problems.delivery.radio import Radio
from muster.worlds.delivery.tables import Tables
from muster.worlds.talk import GATE_INPUTS

NEVER = -1  # in place of a step
UNLIMITED = 2**40
# What a method has its robots add to their messages, and the numbers in each such note.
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
    # How far the present step has got.
    has_begun="?",
    thought="i8",  # the robots that have thought,
    spoken="i8",  # and those that have had their turn to speak
    # The metrics so far.
    bytes="i8",
    ages="f8",
    beliefs="f8",
    wasted_trips="i8",
    calls="i8",
    price="f8",  # in steps,
    charged="f8",  # of which the rewards have had so much
)
MIND = records(
    trip="f8",  # typical, by the tasks that it knows
    changes="i8",  # of targets and finished tasks, that it knows of
    heard_at="i8",
    regained_at="i8",  # when it last heard somebody after a silence
    news_at="i8",  # when it last learned of something that makes all robots decide
    sent_at="i8",
    spent="i8",  # bytes
    progress_at="i8",  # when it last learned that goods had been delivered
    rendezvous="i8",  # the row that it goes to after a long lull, or `HOLD`
    is_asking="?",  # it is on its way to the first depot, to read of late tasks
    has_thought="?",  # ever
    was_out="?",
    # What it has learned since it last thought.
    has_heard="?",
    knows_progress="?",
    knows_a_new_task="?",
    has_own_news="?",
    # What it has to tell.
    changed_at="i8",  # when it last changed its target
    has_a_change="?",  # of target, or a finished task, since its last message
    # The same, since the last message that it sent while it could hear others.
    untold_target="?",
    untold_end="?",
    untold_progress="?",
    knows_better="?",  # than the last message that it has heard
)
# A robot's record, as the wire has it. The last three fields are the believer's own.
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
    is_missing="?",  # it has been silent for so long that it counts as out
    is_news="?",
    sent_at="i4",
)
# A task's record, or that of a depot that can run out. The last five fields are the believer's own.
SITE = records(
    left="f8",
    time="i4",  # `NEVER` for a task that it has not heard of
    row="u2",
    is_described="?",  # its place and its needs are known; in a message, they come with it
    is_late="?",
    is_worth_telling="?",  # it is not as all knew it at the start
    is_news="?",
    sent_at="i4",
)
HEAD = records(is_sent="?", peers="i8", sites="i8", x="f8", y="f8", has_routes="?")


class Radios(NamedTuple):
    channels: Array  # [B]
    cut_off: Array  # [B, M]
    minds: Array  # [B, M]
    peers: Array  # [B, M, N]
    sites: Array  # [B, M, T]
    notes: Array  # [B, M, M, width] what each mind has of each other's note. The base has there each robot's route.
    sent_heads: Array  # [B, D, M]
    sent_peers: Array  # [B, D, M, N]
    sent_sites: Array  # [B, D, M, T]
    sent_notes: Array  # [B, D, M, M, width]
    scores: Array  # [B, GATE_INPUTS] the gradient of the log-chance of all that the send gate has drawn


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
    """Takes the radio of each episode, or one for all."""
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
