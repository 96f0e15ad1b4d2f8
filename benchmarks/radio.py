"""Deliveries over a radio. RUNS are seeds of src/muster/pretrained/delivery-radio.yaml; the shipped policy is seed 0.

python benchmarks/radio.py rivals pretrained-radio RUNS     # under blackouts
python benchmarks/radio.py channels pretrained-radio RUNS   # on channels and at sizes that training never met
python benchmarks/radio.py perfect                          # the plain policy, with a perfect radio and without one
python benchmarks/radio.py triggers                         # tunes them, on validation scenarios
python benchmarks/radio.py gates STUDY                      # after `muster study studies/radio-gates.yaml`
python benchmarks/radio.py speed                            # of training, with a radio and without one
"""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import muster
from muster.evaluation.statistics import crossed_estimate, interquartile_mean

BLACKOUTS = {"blackout_share": 0.5}
RULES = ("dispatch", "auction", "hungarian", "cbba", "bundles")
# Each rival takes the best of these, on validation scenarios.
TUNINGS = [
    {"talk": {"reconsider_on_contact": contact, "memory": memory}}
    for contact in (False, True)
    for memory in (None, 1000)
]
CHANNELS = {
    "95% lost": {"radio": {"loss": 0.95}},
    "range 15": {"radio": {"range": 15}},
    "blackouts of 150 steps": {"radio": BLACKOUTS | {"blackout_steps": 150}},
    "delay 10, half lost": {"radio": {"delay": 10, "loss": 0.5}},
    "2 records, 5,000 bytes": {"radio": {"relayed": 2, "budget": 5000}},
    "blackouts, 32 robots": {"radio": BLACKOUTS, "robots": 32, "tasks": 64},
}


def play(method, env, episodes=128, **settings):
    done = muster.evaluate(
        method, world="delivery", env=env, episode_limit=10_000, eval_episodes=episodes, threads=1, **settings
    )
    return done.results[0].episodes


def estimate(values):
    """Of [seeds, scenarios]."""
    (low, high), _ = crossed_estimate(np.atleast_2d(values).astype(float))
    return f"{np.mean(values):.1f} [{low:.1f}, {high:.1f}]"


def over_seeds(runs, env, **settings):
    played = [play(run, env, **settings) for run in runs]
    return {metric: np.array([each[metric] for each in played]) for metric in played[0]}


def row(label, episodes, policy):
    steps = episodes["makespan"]
    means = ", ".join(f"{name} {np.mean(episodes[name]):,.3g}" for name in ("success", "belief_age", "wasted_trips"))
    costs = f"{np.mean(episodes['bytes']) / 1000:,.0f} kB, {np.mean(episodes['network_calls']):.0f} calls"
    lead = f"the policy takes {policy['makespan'].mean() / steps.mean():.3f} of that"
    if episodes is not policy:
        lead += f", {estimate(policy['makespan'] - steps)}"
    print(f"{label}: {estimate(steps)}, IQM {interquartile_mean(steps):.1f}; {means}; {costs}; {lead}", flush=True)


def tuned(method):
    def on_validation(settings):
        return play(method, {"radio": BLACKOUTS}, split="validation", **settings)["makespan"].mean()

    best = min(TUNINGS, key=on_validation)
    return min(best, best | {"supervised": True}, key=on_validation)


def rivals(*runs):
    env = {"radio": BLACKOUTS}
    policy = over_seeds(runs, env)
    row(f"the policy, by seed {policy['makespan'].mean(1).round(1)}", policy, policy)
    for method in ("pretrained-plain", *RULES):
        settings = tuned(method)
        row(f"{method} with {settings}", play(method, env, **settings), policy)
    row("central", play("central", env), policy)


def channels(*runs):
    for name, env in CHANNELS.items():
        print(name)
        policy = over_seeds(runs, env)
        row("  the policy", policy, policy)
        for method in ("pretrained-plain", "dispatch", "bundles"):
            row(f"  {method}", play(method, env, talk={"reconsider_on_contact": True}), policy)


def perfect():
    without, with_one = (play("pretrained", env)["makespan"] for env in ({}, {"radio": True}))
    print(f"without {estimate(without)}, with {estimate(with_one)}, difference {estimate(with_one - without)}")


def triggers():
    talks = [{"send_every": period} for period in (1, 10, 40)] + [{"send_on_change": True}]
    talks += [{"send_on_change": True, "send_on_contact": True, "send_every": period} for period in (None, 40)]
    for talk in talks:
        episodes = play("pretrained", {"radio": BLACKOUTS}, 256, split="validation", talk=talk)
        print(f"{talk}: {estimate(episodes['makespan'])}, {episodes['bytes'].mean() / 1000:,.0f} kB", flush=True)


def gates(study):
    """Gives the runs of the study's cell `triggers` more bytes, to see how many they need to match the send gate."""
    env = {"radio": BLACKOUTS}
    gate = over_seeds(sorted(Path(study).glob("cells/send gate/*/run")), env)
    row("the send gate", gate, gate)
    for period in (None, 20, 10):
        talk = {"send_on_change": True, "send_on_contact": True, "send_every": period}
        row(
            f"triggers, and every {period}",
            over_seeds(sorted(Path(study).glob("cells/triggers/*/run")), env, talk=talk),
            gate,
        )


def speed():
    for radio in (None, BLACKOUTS):
        with TemporaryDirectory() as folder:
            few = {"times": 1, "episodes": 1}
            muster.train(world="delivery", env={"radio": radio}, updates=25, threads=1, validation=few, output=folder)
            first, *_, last = map(json.loads, Path(folder, "metrics.jsonl").read_text().splitlines()[4:])
        speed = (last["decisions"] - first["decisions"]) / (last["seconds"] - first["seconds"])
        print(f"radio {radio}: {speed:,.0f} decisions/s")


if __name__ == "__main__":
    {each.__name__: each for each in (rivals, channels, perfect, triggers, gates, speed)}[sys.argv[1]](*sys.argv[2:])
