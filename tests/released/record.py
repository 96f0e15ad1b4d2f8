"""Records what a release stores, and the results that it gets from it: `python record.py FOLDER`.

Run it with that release installed. It uses only the public API, and `test_released.py` reads what it writes.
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
RUNS = {
    f"{world}-{policy}": {"world": world, "policy": policy}
    for world in WORLDS
    for policy in ("hatt", "gat", "mlp", "cfm", "unet")
    if (world, policy) != ("schedule", "unet")
} | {"delivery-gated": {"world": "delivery", "reconfiguration": "learned", "network.recurrent": True}}
# Without value clipping, the rest of a run depends only on what its checkpoint holds.
HALTED = {"updates": 4, "validation.times": 2, "mappo.value_clip": 0}
UNFINISHED = {
    "delivery": {"world": "delivery"},
    "grid": {"world": "grid"},
    "schedule": {"world": "schedule", "trainer": "reinforce"},
    "league": {"world": "delivery", "league.sampler": "naive", "league.interval": 2},
}
EXAMPLES = ("wind-farm", "flood-relief")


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


def record(examples):
    results = {"runs": {}, "unfinished": {}, "plans": {}, "pretrained": {}}
    for world, settings in WORLDS.items():
        muster.generate(world, count=5, output=f"scenarios/{world}", **settings)
        results["pretrained"][world] = played("pretrained", scenarios=f"scenarios/{world}")
    for name, settings in RUNS.items():
        run = train(f"runs/{name}", settings)
        results["runs"][name] = played(run, config=run.config)
    for name, settings in UNFINISHED.items():
        run = train(f"unfinished/{name}", HALTED | settings)
        results["unfinished"][name] = run.metrics
        halt(run)
    league = train("runs/league", UNFINISHED["league"])
    results["runs"]["league"] = played(league, config=league.config)

    for name in EXAMPLES:
        shutil.copytree(examples / name, f"scenarios/{name}")
    scenarios = [f"scenarios/{name}/scenario.yaml" for name in EXAMPLES] + ["scenarios/grid/grid-40000-000.json"]
    for scenario in scenarios:
        for suffix in (".json", ".csv"):
            path = f"plans/{Path(scenario).parent.name}{suffix}"
            muster.plan(scenario, output=path)
            results["plans"][path] = {"scenario": scenario, "metrics": dict(muster.check(scenario, path).metrics)}
    muster.evaluate(["nearest", "dispatch"], scenarios="scenarios/schedule", save_plans=True, output="evaluation")

    base = BRIEF | HALTED | {"world": "schedule", "scenarios": "scenarios/schedule"}
    design = {"base": base, "axes": {"network.members": [False, True]}, "seeds": [0], "baselines": ["nearest"]}
    Path("study.yaml").write_text(yaml.safe_dump(design | {"evaluate": {"scenarios": "scenarios/schedule"}}))
    results["study"] = {cell.label: cell.mean("makespan") for cell in muster.study("study.yaml", output="study").cells}
    halted = next(Path("study").glob("cells/*true/seed-0"))
    (halted / "result.json").unlink()
    halt(muster.Run(halted / "run"))
    for log in Path("study").rglob("log.txt"):
        log.write_text("")

    callables = {name: getattr(muster, name) for name in muster.__all__}
    results["arguments"] = {
        name: [each.name for each in inspect.signature(found).parameters.values() if each.kind != each.VAR_KEYWORD]
        for name, found in callables.items()
        if name != "InputError"
    }
    results["members"] = {
        name: sorted(member for member in set(dir(found)) - set(dir(found.__base__)) if member[0] != "_")
        for name, found in callables.items()
        if isinstance(found, type)
    }
    Path("results.json").write_text(json.dumps(results, indent=1) + "\n")


if __name__ == "__main__":
    source = Path(muster.__file__).resolve().parents[2] / "examples"
    Path(sys.argv[1]).mkdir()
    os.chdir(sys.argv[1])
    record(source)
