"""A plan as a PNG or a GIF: a Gantt chart above a map, with the summary beside it."""

import io
import textwrap
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from PIL import Image

from muster.files.errors import first_few
from muster.problems.timeline import Timeline
from muster.report.gantt import draw_gantt
from muster.report.itineraries import time_caption
from muster.report.labels import shortened
from muster.report.map import Map
from muster.report.pages import colours
from muster.report.summary import PlanSummary

FRAMES, MILLISECONDS_A_FRAME = 80, 100
WIDTH, MAP_HEIGHT, ROW_HEIGHT, HIGHEST_CHART, MARGINS, BORDER = 15, 6.4, 0.42, 20, 1.5, 0.1  # in inches
MOST_LISTED, LINE_LENGTH, TITLE_LENGTH = 40, 56, 100
# With `parse_math` off, a `$` in a user's name is just text.
STYLE: Any = {"text.parse_math": False, "font.size": 11}


class Picture:
    @rc_context(STYLE)
    def __init__(self, summary: PlanSummary, timeline: Timeline) -> None:
        self.timeline, shades = timeline, colours([track.group for track in timeline.tracks])
        chart_height = min(ROW_HEIGHT * (len(timeline.tracks) + 1), HIGHEST_CHART)
        layout = ConstrainedLayoutEngine(w_pad=BORDER, h_pad=BORDER)
        self.figure = Figure(figsize=(WIDTH, chart_height + MAP_HEIGHT + MARGINS), layout=layout)
        self.canvas = FigureCanvasAgg(self.figure)
        # Matplotlib's own wrapping would read a `$` as mathematics.
        self.figure.suptitle(textwrap.fill(summary.title, TITLE_LENGTH, max_lines=3), fontsize=15, fontweight="bold")
        rows = self.figure.add_gridspec(2, height_ratios=(chart_height + 1, MAP_HEIGHT))
        above, below = (self.figure.add_subfigure(rows[row]) for row in (0, 1))
        self.chart, (plane, side) = above.subplots(), below.subplots(1, 2, width_ratios=(5, 3))
        label_bars = draw_gantt(self.chart, summary, timeline, shades)
        self.map = Map(plane, summary, timeline, shades)
        side.axis("off")
        side.text(0, 1, _summary(summary), va="top", linespacing=1.5, in_layout=False)
        side.legend(handles=self.map.key(), loc="lower left", ncols=2, frameon=False).set_in_layout(False)
        # Labels are fitted to the room that the layout leaves.
        self.canvas.draw()
        self.figure.set_layout_engine("none")
        label_bars()
        self.map.label()

    @rc_context(STYLE)
    def png(self) -> bytes:
        content = io.BytesIO()
        self.figure.savefig(content, format="png", dpi=110)
        return content.getvalue()

    @rc_context(STYLE)
    def gif(self) -> bytes:
        self.figure.set_dpi(70)
        cursor = self.chart.axvline(self.timeline.begins, color="black")
        moving = *self.map.show(self.timeline.begins), cursor
        for artist in moving:
            artist.set_animated(True)
        self.canvas.draw()
        background, frames = self.canvas.copy_from_bbox(self.figure.bbox), []
        for time in np.linspace(self.timeline.begins, self.timeline.duration, FRAMES):
            self.map.show(time)
            cursor.set_xdata([time, time])
            self.canvas.restore_region(background)
            for artist in moving:
                self.figure.draw_artist(artist)
            frame = Image.fromarray(np.array(self.canvas.buffer_rgba())[..., :3])
            frames.append(frame.quantize(method=Image.Quantize.FASTOCTREE))
        content = io.BytesIO()
        frames[0].save(content, "GIF", save_all=True, append_images=frames[1:], duration=MILLISECONDS_A_FRAME, loop=0)
        return content.getvalue()


def _summary(summary: PlanSummary) -> str:
    lines = [f"{name}: {text}" for name, text in summary.facts().items()]
    if names := [job.name for job in summary.programme.left_out] if summary.programme else []:
        names[:MOST_LISTED] = shortened(names[:MOST_LISTED], 24).values()
        lines.append("Not done: " + first_few(names, MOST_LISTED))
    wrapper = textwrap.TextWrapper(LINE_LENGTH, subsequent_indent="    ", max_lines=7, break_on_hyphens=False)
    return "\n".join(map(wrapper.fill, [*lines, time_caption(summary.units)]))
