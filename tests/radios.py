"""Random scenarios with a radio, and fleets of agents that play them."""

import numpy as np
from helpers import random_delivery

import muster

TALKS = (
    {},
    {"send_every": 4, "reconsider_every": 6},
    {"send_on_change": True, "send_on_contact": True, "reconsider_on_contact": True, "silence": 2, "memory": 8},
    {"send_gate": [-2, 3, 1, 1, 0.5, -2, 3, 2, 1, 0.3]},
)


def random_radio(random):
    choices = {
        "range": [4, 8],
        "loss": [0.3, 0.9],
        "blackout_share": [0.2, 0.5],
        "delay": [1, 3],
        "relayed": [0, 2],
        "budget": [300, 3000],
    }
    radio = {name: values[random.integers(2)] for name, values in choices.items() if random.random() < 0.4}
    return radio | {"blackout_steps": 6, "sensing": [0, 1, 3][random.integers(3)]}


def with_a_radio(seed, **changes):
    random, given = np.random.default_rng([seed, 1]), random_delivery(seed).model_dump(mode="json")
    for depot in given["depots"][1:]:
        depot["stock"] = int(random.integers(4))
    given |= {"radio": random_radio(random), "noise_seed": seed, "travel_noise": 0.3 * (seed % 2)}
    return muster.load_scenario(given | changes)


def play_agents(scenario, method, **settings):
    """Gives the field, and each decision as a plan has it."""
    field, decisions = muster.RadioField(scenario), []
    agents = {name: muster.Agent(scenario, name, method, **settings) for name in field.robots}
    while not field.is_over:
        for name, agent in agents.items():
            move = agent.step(field.reading(name), field.heard(name))
            assert not move.rejected
            decisions += [(field.step, name, move.target)] * move.has_decided
            field.play(name, move.target, move.message)
    return field, tuple(decisions)
