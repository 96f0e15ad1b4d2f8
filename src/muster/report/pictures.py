"""A timeline as a PNG or a GIF."""

import io

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from PIL import Image

from muster.problems.timeline import Timeline
from muster.report.pages import ACTIVITY_COLOURS, colours

FRAMES, MILLISECONDS_A_FRAME = 80, 100
MOST_LABELS = 40
OPEN, DONE = "#f2c14e", "#d9d9d9"


class Picture:
    """A map beside a Gantt chart. Users' names are drawn with `parse_math` off, so that `$` is just text."""

    def __init__(self, timeline: Timeline, title: str) -> None:
        self.timeline, self.colours = timeline, colours([track.group for track in timeline.tracks])
        self.paths = [np.array(track.path, float) for track in timeline.tracks]
        self.figure = Figure(figsize=(12, 5), layout="constrained")
        self.figure.suptitle(title, parse_math=False)
        self.map, self.chart = self.figure.subplots(1, 2, width_ratios=(2, 3))
        self._draw_map()
        self._draw_chart()

    def _draw_map(self) -> None:
        sites = self.timeline.sites
        self.tasks = [site for site in sites if site.is_task]
        for path, colour in zip(self.paths, self.colours):
            self.map.plot(path[:, 1], path[:, 2], color=colour, linewidth=0.8, alpha=0.4)
        bases = np.reshape([(site.x, site.y) for site in sites if not site.is_task], (-1, 2))
        self.map.scatter(*bases.T, marker="s", s=70, color="#444444", zorder=2)
        points = np.reshape([(site.x, site.y) for site in self.tasks], (-1, 2))
        self.task_marks = self.map.scatter(*points.T, s=90 if len(points) < 100 else 20, color=OPEN, zorder=3)
        for site in sites if len(sites) <= MOST_LABELS and not self.timeline.cells else ():
            self.map.annotate(
                site.name,
                (site.x, site.y),
                (0, 7),
                textcoords="offset points",
                ha="center",
                fontsize=8,
                parse_math=False,
            )
        self.map.set_aspect("equal", adjustable="datalim")
        self.map.margins(0.14)
        self.map.set(xticks=[], yticks=[])

    def _draw_chart(self) -> None:
        tracks, chart = self.timeline.tracks, self.chart
        spans = [(row, span) for row, track in enumerate(tracks) for span in track.spans]
        bars = [
            [(s.start, row - 0.4), (s.end, row - 0.4), (s.end, row + 0.4), (s.start, row + 0.4)] for row, s in spans
        ]
        chart.add_collection(PolyCollection(bars, facecolors=[ACTIVITY_COLOURS[span.activity] for _, span in spans]))
        chart.set(xlim=(0, self.timeline.duration or 1), ylim=(len(tracks) - 0.5, -0.5), xlabel="time")
        if len(tracks) <= MOST_LABELS:
            chart.set_yticks(range(len(tracks)), [track.name for track in tracks], fontsize=8, parse_math=False)
            for label, colour in zip(chart.get_yticklabels(), self.colours):
                label.set_color(colour)
            for row, span in spans:
                if span.activity == "work" and span.end - span.start > 0.01 * len(span.target) * self.timeline.duration:
                    middle = (span.start + span.end) / 2
                    chart.text(
                        middle, row, span.target, ha="center", va="center", fontsize=7, color="white", parse_math=False
                    )
        used = {span.activity for _, span in spans}
        patches = [Patch(color=colour, label=name) for name, colour in ACTIVITY_COLOURS.items() if name in used]
        chart.legend(handles=patches, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=5, frameon=False)

    def png(self) -> bytes:
        content = io.BytesIO()
        self.figure.savefig(content, format="png", dpi=110)
        return content.getvalue()

    def gif(self) -> bytes:
        self.figure.set_dpi(80)
        canvas = FigureCanvasAgg(self.figure)
        robots = self.map.scatter(
            *np.array([path[0, 1:] for path in self.paths]).T, c=self.colours, s=45, edgecolors="white"
        )
        cursor = self.chart.axvline(0, color="black")
        moving = self.task_marks, robots, cursor
        for artist in moving:
            artist.set_animated(True)
        canvas.draw()
        gone = "none" if self.timeline.cells else DONE
        background, frames = canvas.copy_from_bbox(self.figure.bbox), []
        for time in np.linspace(0, self.timeline.duration, FRAMES):
            shades = [
                "none" if time < t.appears else OPEN if t.done is None or time < t.done else gone for t in self.tasks
            ]
            self.task_marks.set_color(shades)
            robots.set_offsets([[np.interp(time, path[:, 0], path[:, axis]) for axis in (1, 2)] for path in self.paths])
            cursor.set_xdata([time, time])
            canvas.restore_region(background)
            for artist in moving:
                self.figure.draw_artist(artist)
            frames.append(
                Image.fromarray(np.array(canvas.buffer_rgba())[..., :3]).quantize(method=Image.Quantize.FASTOCTREE)
            )
        content = io.BytesIO()
        frames[0].save(content, "GIF", save_all=True, append_images=frames[1:], duration=MILLISECONDS_A_FRAME, loop=0)
        return content.getvalue()
