"""Decides whether a robot broadcasts in its slot, by its method's triggers or by its send gate."""

from typing import Annotated, NamedTuple

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import Record, flag, inner
from muster.worlds.delivery.radio.channel import GATE, luck
from muster.worlds.delivery.radio.messages import compose, mark_as_sent, record_own_state, size_of
from muster.worlds.delivery.radio.tables import BIDS, Radios
from muster.worlds.delivery.radio.talk_settings import Habits
from muster.worlds.delivery.tables import Tables

HALF_SPENT = 8.0  # the typical trips after which a robot that always sends may have used about half of its budget
LONGEST_PAUSE = 4.0  # the cap on the gate's input `pause`, in typical trips
BYTES_PRICED = 1000  # the number of bytes that `byte_price` is the price of


class GateInputs(NamedTuple):
    """The send gate is a logistic function of these. It runs in the kernel, so it costs no call of a network."""

    bias: Annotated[float, "Always 1."]
    new_target: Annotated[float, "1 if I have changed my target in this step."]
    untold_target: Annotated[float, "1 if I have changed it since I last sent while I could hear somebody."]
    untold_end: Annotated[float, "1 if I have seen a task finished since then."]
    untold_progress: Annotated[float, "1 if I have seen goods delivered since then."]
    hears_nobody: Annotated[float, "1 if I have heard nothing since my last slot."]
    regained: Annotated[float, "1 if I have just heard somebody after a silence."]
    knows_better: Annotated[float, "1 if the last message that I heard lacked a target or an end that I know of."]
    pause: Annotated[float, "Trips since I last sent; at most 4."]
    waiting: Annotated[float, "1 if I stand at a task, and nothing is being unloaded."]


@inner
def _gate_opens(episode: Record, me: int, robot: Record, mind: Record, weights: Array, scores: Array) -> bool:
    """Draws whether the send gate opens, and adds the gradient of that draw's log-probability to `scores`."""
    step = episode.step
    inputs = GateInputs(
        bias=1.0,
        new_target=flag(mind.changed_at == step),
        untold_target=flag(mind.untold_target),
        untold_end=flag(mind.untold_end),
        untold_progress=flag(mind.untold_progress),
        hears_nobody=flag(mind.heard_at < step),
        regained=flag(mind.regained_at == step),
        knows_better=flag(mind.knows_better),
        pause=min((step - mind.sent_at) / mind.trip, LONGEST_PAUSE),
        waiting=flag(robot.present and robot.target >= episode.first_task and robot.idle_since < step),
    )
    logit = 0.0
    for number in range(len(inputs)):
        logit += weights[number] * inputs[number]
    chance = 1 / (1 + np.exp(-logit))
    opens = luck(episode, GATE, me, 0) < chance
    for number in range(len(inputs)):
        scores[number] += (flag(opens) - chance) * inputs[number]
    return opens


@inner
def _is_triggered(step: int, mind: Record, habits: Habits) -> bool:
    is_time = habits.send_every > 0 and step - mind.sent_at >= habits.send_every
    has_a_cause = (habits.send_on_change and mind.has_a_change) or (habits.send_on_contact and mind.regained_at == step)
    return habits.sends_always or is_time or has_a_cause


@inner
def speak(tables: Tables, radios: Radios, habits: Habits, index: int, me: int) -> None:
    """Decides whether a robot sends in this step, and if so, puts its message on the air."""
    episode, robot = tables.episodes[index], tables.robots[index, me]
    channel, mind, step = radios.channels[index], radios.minds[index, me], episode.step
    peers, sites = radios.peers[index, me, : episode.robots], radios.sites[index, me, : episode.rows]
    place = index, step % (channel.delay + 1), me
    head, sent_peers, sent_sites = radios.sent_heads[place], radios.sent_peers[place], radios.sent_sites[place]
    head.is_sent = False
    if robot.out:
        return
    record_own_state(peers[me], robot, step)
    is_gated = habits.is_gated and _gate_opens(episode, me, robot, mind, habits.gate, radios.scores[index])
    if not (is_gated or _is_triggered(step, mind, habits)):
        return
    compose(me, peers, sites, channel.relayed, head, sent_peers, sent_sites)
    size = size_of(head, sent_sites, tables.needs[index], habits.notes)
    share = (step + mind.trip) / (step + HALF_SPENT * mind.trip) if habits.sends_always else 1.0
    if mind.spent + size > share * channel.budget:
        return
    mark_as_sent(peers, sites, head, sent_peers, sent_sites, step)
    for sent in sent_peers[: head.peers if habits.notes == BIDS else 0]:
        for number, value in enumerate(radios.notes[index, me, sent.robot]):
            radios.sent_notes[place][sent.robot, number] = value
    head.is_sent, head.x, head.y = True, robot.x, robot.y
    channel.bytes += size
    channel.price += size * channel.byte_price / BYTES_PRICED
    mind.spent += size
    mind.sent_at, mind.has_a_change, mind.knows_better = step, False, False
    if mind.heard_at == step:
        mind.untold_target = mind.untold_end = mind.untold_progress = False
