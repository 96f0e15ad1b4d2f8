"""The search against published values, with every plan passed by the checker.

MUSTER_DATA=... python benchmarks/search.py ral|medium|large|precedence SECONDS
"""

import csv
import os
import resource
import sys
from pathlib import Path

import numpy as np

import muster

ROUNDING = 1e-3  # of the published values


def main(name, seconds):
    folder = Path(os.environ["MUSTER_DATA"]) / "schedule" / name
    with folder.with_name(f"{name}-reference.csv").open() as file:
        published = {row.pop("scenario"): row for row in csv.DictReader(file)}
    evaluation = muster.evaluate("search", scenarios=folder, seconds=seconds, save_plans=True)
    [result] = evaluation.results
    for plan in result.plans:
        verdict = muster.check(folder / f"{plan.scenario}.json", plan)
        if verdict.problems or verdict.warnings:
            sys.exit(f"{plan.scenario}: {verdict}")
    found, memory = result.episodes["makespan"], resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"mean {found.mean():.3f}, {result.seconds / len(found):.4f} s each, peak memory {memory:.0f} MB")
    for column in published[evaluation.scenarios[0]]:
        theirs = np.array([float(published[scenario][column] or "nan") for scenario in evaluation.scenarios])
        gap, worse = np.nanmean(found / theirs - 1), np.sum(found > theirs + ROUNDING)
        print(f"{column}: mean {np.nanmean(theirs):.3f}; we are {gap:+.2%} from it, and worse on {worse}")
        for scenario, ours, value in zip(evaluation.scenarios, found, theirs):
            if column == "best_known" and ours < value - ROUNDING:
                print(f"  beaten on {scenario}: {ours:.3f} against {value:.3f}")


if __name__ == "__main__":
    main(sys.argv[1], float(sys.argv[2]))
