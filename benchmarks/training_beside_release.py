"""Default training beside that of an earlier commit: decisions a second, and what is learned from as many decisions.

python benchmarks/training_beside_release.py [DECISIONS [SEEDS [COMMIT]]]

The two take turns, on all cores, and validate on the same scenarios. It needs the repository's history.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

REPOSITORY = Path(__file__).parents[1]
FLAGS = ["--world", "delivery", "--validation.times", "1", "--validation.episodes", "512"]


def train(source, output, *flags):
    """The last line of the run's log."""
    command = [sys.executable, "-m", "muster", "train", *FLAGS, *map(str, flags), "--output", output]
    subprocess.run(command, env=os.environ | {"PYTHONPATH": str(source / "src")}, check=True, capture_output=True)
    return json.loads((output / "metrics.jsonl").read_text().splitlines()[-1])


def main(decisions=1_000_000, seeds=3, commit="9a680f9"):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        archive = subprocess.run(["git", "archive", commit, "src"], cwd=REPOSITORY, check=True, capture_output=True)
        subprocess.run(["tar", "x", "-C", folder], input=archive.stdout, check=True)
        sources, results = {commit: folder, "now": REPOSITORY}, {commit: [], "now": []}
        # A first update compiles the kernels, and tells how many decisions an update makes.
        each_update = {
            label: train(path, folder / label, "--updates", 1)["decisions"] for label, path in sources.items()
        }
        for seed in range(int(seeds)):
            for label, path in sources.items():
                updates = round(int(decisions) / each_update[label])
                last = train(path, folder / f"{label}-{seed}", "--updates", updates, "--seed", seed)
                speed, makespan = last["decisions"] / last["seconds"], last["validation_makespan"]
                results[label].append((speed, makespan))
                print(
                    f"{label}, seed {seed}: {speed:,.0f} decisions/s, makespan {makespan:.1f}",
                    flush=True,
                )
    before, now = (np.mean(each, 0) for each in results.values())
    print(f"{now[0] / before[0]:.2f} times the speed; a makespan of {now[1]:.1f} against {before[1]:.1f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
