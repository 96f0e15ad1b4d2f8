"""Learning curves of runs and of studies, for a paper: a figure, or the numbers behind it."""

import io
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from muster.files.claims import claim_file
from muster.files.errors import InputError, unknown
from muster.files.sheets import sheet_text
from muster.report.pages import PALETTE
from muster.runs.folder import Run

AXES = ("decisions", "seconds")
DASHES = ("solid", "dashed", "dotted")
MOST_MARKERS = 30


class LoggedRun(NamedTuple):
    label: str
    seed: str  # empty unless the run is part of a study
    lines: list[dict[str, float]]


def save_curves(folders: Sequence[Path], path: Path, against: str, metric: str | None, force: bool) -> Path:
    if against not in AXES:
        raise InputError(unknown("axis", against, AXES))
    file = claim_file(path, force, (".pdf", ".svg", ".png", ".csv"), [folder / "episodes.csv" for folder in folders])
    if not (runs := list(_runs_in(folders))):
        raise InputError("name at least one run folder")
    metric = metric or next((name for line in runs[0].lines for name in line if name.startswith("validation_")), None)
    if metric is None:
        raise InputError(f"{runs[0].label} has not been validated yet; name another --metric")
    for run in runs:
        if metric not in (names := dict.fromkeys(name for line in run.lines for name in line)):
            raise InputError(f"{run.label}: {unknown('metric', metric, names)}")
    runs = [run._replace(lines=[line for line in run.lines if metric in line]) for run in runs]
    if path.suffix.lower() == ".csv":
        columns = "update", *AXES, metric
        rows = [(run.label, run.seed, *(line[name] for name in columns)) for run in runs for line in run.lines]
        return file.write(sheet_text(("run", "seed", *columns), rows))
    return file.write(_drawn(runs, against, metric, path.suffix.lower()[1:]))


def _runs_in(folders: Sequence[Path]) -> Iterator[LoggedRun]:
    names = [folder.resolve().name for folder in folders]
    for folder, name in zip(folders, names if len(set(names)) == len(names) else map(str, folders)):
        cells = [log.parent for log in sorted(folder.glob("cells/*/seed-*/run/metrics.jsonl"))]
        for run in cells:
            label = f"{name}: " * (len(folders) > 1) + unquote(run.parents[1].name)
            yield LoggedRun(label, run.parent.name.removeprefix("seed-"), Run(run).metrics)
        if (folder / "metrics.jsonl").is_file():
            yield LoggedRun(name, "", Run(folder).metrics)
        elif not cells:
            raise InputError(f"{folder} is neither a run folder nor a study's: it has no metrics.jsonl")


def _drawn(runs: Sequence[LoggedRun], against: str, metric: str, kind: str) -> bytes:
    """Draws a line for the mean of each label's seeds, in a band from the lowest seed to the highest."""
    labels, picture = list(dict.fromkeys(run.label for run in runs)), io.BytesIO()
    # Text stays text, and fonts are of the kind that publishers accept.
    with rc_context({"text.parse_math": False, "svg.fonttype": "none", "pdf.fonttype": 42}):
        figure, lines = Figure(figsize=(7, 4), layout="constrained"), []
        axes = figure.subplots()
        for number, label in enumerate(labels):
            own = (run.lines for run in runs if run.label == label)
            seeds = [np.array([(line[against], line[metric]) for line in logged]).T for logged in own]
            across = min(seeds, key=lambda seed: seed[0, -1])[0]
            values, colour = np.array([np.interp(across, *seed) for seed in seeds]), PALETTE[number % len(PALETTE)]
            dashes, marker = DASHES[number // len(PALETTE) % len(DASHES)], "." if len(across) < MOST_MARKERS else ""
            lines += axes.plot(across, values.mean(0), color=colour, linestyle=dashes, marker=marker)
            axes.fill_between(across, values.min(0), values.max(0), color=colour, alpha=0.15, linewidth=0)
        axes.set(xlabel=f"{against} of training", ylabel=metric.replace("_", " "), xlim=(0, None))
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.grid(alpha=0.3)
        figure.legend(lines, labels, loc="outside right upper", frameon=False)
        figure.savefig(picture, format=kind, dpi=150)
    return picture.getvalue()
