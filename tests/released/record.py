"""Records what a release stores, and the results that it gets from it: `python record.py FOLDER`.

Run it with that release installed. It uses only the public API, and `test_released.py` reads what it writes.
The folder of each earlier release was written by this file as that release had it.
"""

import inspect
import json
import os
import shutil
import sys
from pathlib import Path

import yaml

import muster

BRIEF = {"threads": 1, "updates": 2, "network.width": 8, "network.critic_width": 8, "validation.episodes": 2}
BRIEF |= {"mappo.episodes": 4, "mappo.turns": 8, "mappo.minibatches": 2, "validation.times": 1}
BRIEF |= {"reinforce.scenarios": 2, "reinforce.group": 2}
WORLDS = {
    "delivery": {"env.robots": 4, "env.tasks": 4, "env.limit": 200},
    "schedule": {"family": "ma-at-4-3-5"},
    "grid": {"env.size": 8, "env.robots": 4, "env.view_range": 2, "env.comm_range": 3, "env.limit": 20},
}
RUNS = {f"{world}-{policy}": {"world": world, "policy": policy} for world in WORLDS for policy in ("hatt", "gat")}
RUNS |= {
    "delivery-gated": {"world": "delivery", "reconfiguration": "learned", "network.recurrent": True},
    "delivery-every-step": {"world": "delivery", "reconfiguration": "every_step"},
    "delivery-noisy": {"world": "delivery", "env.travel_noise": 0.5, "env.communication_range": 30},
}
OWN_NETWORK = "own_policy.py:Pointer"
# Without value clipping, the rest of a run depends only on what its checkpoint holds.
HALTED = {"updates": 4, "validation.times": 2, "mappo.value_clip": 0}
UNFINISHED = {
    "delivery": {"world": "delivery"},
    "grid": {"world": "grid"},
    "schedule": {"world": "schedule", "trainer": "reinforce"},
    "league": {"world": "delivery", "league.sampler": "naive", "league.interval": 2},
}
EXAMPLES = ("wind-farm", "flood-relief", "hospital", "utility", "field-service")
PLAN_SUFFIXES = (".json", ".csv", ".xlsx")
# Days with dates, which a plan's sheet then has too.
DATED = {
    "dated": ("2026-03-02 22:00", "2026-03-03 06:00", "2026-03-03 01:15"),
    "zoned": ("2026-03-28T22:00+01:00", "2026-03-29T12:00+02:00", "2026-03-29T09:00+02:00"),
}


def train(name, settings):
    trainer = muster.league if "league.sampler" in settings else muster.train
    return trainer(BRIEF | WORLDS[settings["world"]] | settings, output=name)


def played(method, **where):
    episodes = muster.evaluate(method, eval_episodes=3, **where).results[0].episodes
    return {metric: values.tolist() for metric, values in episodes.items()}


def halt(run):
    """Leaves a run as a kill after its first checkpoint would have."""
    run.checkpoint_path(4).unlink()
    (run.path / "checkpoints" / "best.json").write_text('{"update": 2}\n')


def record_pretrained():
    results = {}
    for world, settings in WORLDS.items():
        muster.generate(world, count=5, output=f"scenarios/{world}", **settings)
        results[world] = played("pretrained", scenarios=f"scenarios/{world}")
    return results


def record_runs():
    runs = {name: train(f"runs/{name}", settings) for name, settings in RUNS.items()}
    runs["league"] = train("runs/league", UNFINISHED["league"])
    return {name: played(run, config=run.config) for name, run in runs.items()}


def record_own_network(examples):
    shutil.copy(examples / "own_policy.py", ".")
    run = train("own-network", {"world": "delivery", "policy": OWN_NETWORK})
    return played(run, scenarios="scenarios/delivery", policy=OWN_NETWORK)


def record_unfinished():
    results = {}
    for name, settings in UNFINISHED.items():
        run = train(f"unfinished/{name}", HALTED | settings)
        results[name] = run.metrics
        halt(run)
    return results


def record_plan(name, scenario, **options):
    results = {}
    for suffix in PLAN_SUFFIXES if "grid" not in name else PLAN_SUFFIXES[:2]:
        path = f"plans/{name}{suffix}"
        muster.plan(scenario, output=path, **options)
        results[path] = {"scenario": scenario, "metrics": dict(muster.check(scenario, path).metrics)}
    return results


def record_plans(examples):
    for name in EXAMPLES:
        shutil.copytree(examples / name, f"scenarios/{name}")
    for name, (begins, ends, release) in DATED.items():
        van = {"name": "van", "position": [0, 0], "speed": 1, "available_from": begins, "available_until": ends}
        pump = {"name": "pump", "position": [10.3, 0], "duration": "30 min", "release": release}
        valve = {"name": "valve", "position": [0, 7.7], "duration": 20}
        day = {"world": "schedule", "robots": [van], "tasks": [pump, valve]}
        Path(f"scenarios/{name}.yaml").write_text(yaml.safe_dump(day))

    results = record_plan("grid", "scenarios/grid/grid-40000-000.json")
    for name in EXAMPLES[:-1]:
        results |= record_plan(name, f"scenarios/{name}/scenario.yaml", iterations=300)
    for name in DATED:
        results |= record_plan(name, f"scenarios/{name}.yaml", iterations=300)
    morning, at_11 = "scenarios/field-service/day.yaml", "scenarios/field-service/at-11.yaml"
    results |= record_plan("morning", morning, iterations=300)
    results |= record_plan("at-11", at_11, iterations=300, start="plans/morning.json", now="11:00")
    return results | record_plan("at-13", at_11, iterations=300, start="plans/at-11.json", now="13:10")


def record_study():
    base = BRIEF | HALTED | {"world": "schedule", "scenarios": "scenarios/schedule"}
    design = {"base": base, "axes": {"network.members": [False, True]}, "seeds": [0], "baselines": ["nearest"]}
    Path("study.yaml").write_text(yaml.safe_dump(design | {"evaluate": {"scenarios": "scenarios/schedule"}}))
    results = {cell.label: cell.mean("makespan") for cell in muster.study("study.yaml", output="study").cells}
    halted = next(Path("study").glob("cells/*true/seed-0"))
    (halted / "result.json").unlink()
    halt(muster.Run(halted / "run"))
    for log in Path("study").rglob("log.txt"):
        log.write_text("")
    return results


def record_arguments():
    functions = {name: found for name in muster.__all__ if inspect.isfunction(found := getattr(muster, name))}
    return {
        name: [each.name for each in inspect.signature(found).parameters.values() if each.kind != each.VAR_KEYWORD]
        for name, found in functions.items()
    }


def record(examples):
    results = {
        "pretrained": record_pretrained(),
        "runs": record_runs(),
        "own network": record_own_network(examples),
        "unfinished": record_unfinished(),
        "plans": record_plans(examples),
        "study": record_study(),
        "arguments": record_arguments(),
    }
    muster.evaluate(["nearest", "dispatch"], scenarios="scenarios/schedule", save_plans=True, output="evaluation")
    Path("results.json").write_text(json.dumps(results, indent=1) + "\n")


if __name__ == "__main__":
    source = Path(muster.__file__).resolve().parents[2] / "examples"
    Path(sys.argv[1]).mkdir()
    os.chdir(sys.argv[1])
    record(source)
