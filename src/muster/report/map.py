"""The map of a picture."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from matplotlib.transforms import Bbox

from muster.problems.timeline import Site, Timeline
from muster.report.labels import shared_prefix, shortened
from muster.report.pages import MARK_COLOURS
from muster.report.summary import PlanSummary

MOST_LABELS, LONGEST_LABEL, MOST_GROUPS = 150, 22, 12
SIDES = (
    ((0, 6), "center", "bottom"),
    ((0, -6), "center", "top"),
    ((7, 0), "left", "center"),
    ((-7, 0), "right", "center"),
)
MARKS: dict[str, dict[str, Any]] = {
    "base": {"marker": "s", "color": MARK_COLOURS["base"], "markersize": 8},
    "place": {"marker": "s", "color": MARK_COLOURS["base"], "markerfacecolor": "none", "markersize": 12},
    "late": {"marker": "o", "color": MARK_COLOURS["trouble"], "markerfacecolor": "none", "markersize": 12},
    "not done": {"marker": "x", "color": MARK_COLOURS["trouble"], "markeredgewidth": 2, "markersize": 8},
}


class Map:
    def __init__(self, axes: Axes, summary: PlanSummary, timeline: Timeline, colours: list[str]) -> None:
        self.axes, self.units, self.timeline, self.colours = axes, summary.units, timeline, colours
        self.paths = [np.array(track.path, float) for track in timeline.tracks]
        self.tasks = [site for site in timeline.sites if site.is_task]
        lanes = [[lane[:2], lane[2:4]] for lane in timeline.lanes]
        axes.add_collection(LineCollection(lanes, colors=MARK_COLOURS["lane"], linewidths=3, zorder=1), bool(lanes))
        for path, colour in zip(self.paths, colours):
            axes.plot(path[:, 1], path[:, 2], color=colour, linewidth=1, alpha=0.5)
        (xs, ys), size = _points(self.tasks).T, 50 if len(self.tasks) <= MOST_LABELS else 12
        self.task_marks = axes.scatter(xs, ys, s=size, color=MARK_COLOURS["open"], zorder=3)
        self.robot_marks = axes.scatter([], [], marker="D", s=50, edgecolors="white", zorder=5)
        jobs = {job.name: job for job in summary.programme.jobs} if summary.programme else {}
        marked = {
            "base": [site for site in timeline.sites if not (site.is_task or site.is_landmark)],
            "place": [site for site in timeline.sites if site.is_landmark],
            "late": [site for site in self.tasks if jobs and jobs[site.name].late],
            "not done": [site for site in self.tasks if jobs and jobs[site.name].reason],
        }
        self.marks = [
            axes.plot(*_points(sites).T, **MARKS[name], linestyle="", zorder=4, label=name)[0]
            for name, sites in marked.items()
            if sites
        ]
        axes.set_aspect("equal", adjustable="datalim")
        axes.margins(0.08)
        axes.set(xticks=[], yticks=[])

    def key(self) -> list[Line2D]:
        groups = dict(zip((track.group for track in self.timeline.tracks), self.colours))
        labels = shortened(groups, 26)
        lines = [Line2D([], [], color=groups[group], linewidth=2, label=labels[group] or "robot") for group in groups]
        task = Line2D([], [], marker="o", linestyle="", color=MARK_COLOURS["open"], label="task")
        return [task, *self.marks, *(lines if len(lines) <= MOST_GROUPS and not self.timeline.cells else ())]

    def label(self) -> None:
        """Draws the scale, and labels each site on its first free side. A label with no free side is left out."""
        if self.timeline.cells:
            return
        self._draw_scale()
        sites = [site for site in self.timeline.sites if site.name] if len(self.tasks) <= MOST_LABELS else []
        prefix = shared_prefix([site.name for site in self.tasks]) if len(sites) > 30 else ""
        labels = shortened((site.name.removeprefix(prefix) for site in sites), LONGEST_LABEL)
        taken = [Bbox([point - 3, point + 3]) for point in self.axes.transData.transform(_points(sites))]
        for site in sites:
            for offset, across, up in SIDES:
                text, point = labels[site.name.removeprefix(prefix)], (site.x, site.y)
                label = self.axes.annotate(text, point, offset, textcoords="offset points", ha=across, va=up, size=9)
                if not (box := label.get_window_extent()).count_overlaps(taken):
                    taken.append(box)
                    break
                label.remove()

    def _draw_scale(self) -> None:
        (left, right), (unit, factor), words = self.axes.get_xlim(), self.units.shown_distance, "not to scale"
        share = 0.0
        if self.timeline.is_to_scale:
            length = 10.0 ** math.floor(math.log10((right - left) * factor / 3))
            share, words = length / factor / (right - left), f"{length:g} {unit}"
            words = f"{1000 * length:g} m" if unit == "km" and length < 1 else words
            self.axes.plot([0.02, 0.02 + share], [0.02, 0.02], color="black", transform=self.axes.transAxes)
        self.axes.text(0.02 + share / 2, 0.03, words, ha="center" if share else "left", transform=self.axes.transAxes)

    def show(self, time: float) -> tuple[Any, ...]:
        """Sets the tasks and robots to their state at this time, and returns the artists that an animation redraws."""
        gone = "none" if self.timeline.cells else MARK_COLOURS["done"]
        shades = [MARK_COLOURS["open"] if task.done is None or time < task.done else gone for task in self.tasks]
        self.task_marks.set_color(["none" if time < task.appears else shade for task, shade in zip(self.tasks, shades)])
        self.robot_marks.set_offsets(
            [[np.interp(time, path[:, 0], path[:, axis]) for axis in (1, 2)] for path in self.paths]
        )
        self.robot_marks.set_facecolor(self.colours)
        return self.task_marks, self.robot_marks


def _points(sites: list[Site]) -> Any:
    return np.reshape([(site.x, site.y) for site in sites], (-1, 2))
