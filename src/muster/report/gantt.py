"""The Gantt chart of a picture."""

import math
from collections.abc import Callable

from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, MultipleLocator

from muster.problems.timeline import Span, Timeline
from muster.problems.units import DAY, Units
from muster.report.labels import shared_prefix, shortened
from muster.report.pages import ACTIVITY_COLOURS, MARK_COLOURS
from muster.report.summary import PlanSummary

MOST_NAMES, LONGEST_NAME = 100, 30
CLOCK_STEPS = (1, 5, 15, 30, 60, 300, 900, 1800, 3600, 7200, 10800, 21600, 43200)  # in seconds
BAR_FONT, LETTER = 9, 0.7  # the font size in points, and a letter's width as a share of that size


def draw_gantt(chart: Axes, summary: PlanSummary, timeline: Timeline, colours: list[str]) -> Callable[[], None]:
    """Draws the chart, and returns a function that labels the bars, to be called once the chart's size is known."""
    tracks, programme = timeline.tracks, summary.programme
    late = {job.name for job in programme.jobs if job.late} if programme else set()
    spans = [(row, span) for row, track in enumerate(tracks) for span in track.spans]
    is_late = [span.activity == "work" and span.target in late for _, span in spans]
    bars = PolyCollection(
        [[(s.start, row - 0.42), (s.end, row - 0.42), (s.end, row + 0.42), (s.start, row + 0.42)] for row, s in spans],
        facecolors=[ACTIVITY_COLOURS[span.activity] for _, span in spans],
        edgecolors=[MARK_COLOURS["trouble"] if each else "white" for each in is_late],
        linewidths=[2 if each else 0.4 * (len(tracks) <= MOST_NAMES) for each in is_late],
    )
    chart.add_collection(bars)
    chart.set(xlim=(timeline.begins, timeline.duration or 1), ylim=(len(tracks) - 0.5, -0.5), axisbelow=True)
    _draw_axis(chart, summary.units, timeline.duration - timeline.begins)
    if len(tracks) <= MOST_NAMES:
        names, last = shortened((track.name for track in tracks), LONGEST_NAME), programme and programme.last_robots
        chart.set_yticks(
            range(len(tracks)), [names[each.name] + " (last)" * (each.name in (last or ())) for each in tracks]
        )
        for label, colour in zip(chart.get_yticklabels(), colours):
            label.set_color(colour)
    used = {span.activity for _, span in spans}
    key = [Patch(color=colour, label=name) for name, colour in ACTIVITY_COLOURS.items() if name in used]
    key += [Patch(facecolor="white", edgecolor=MARK_COLOURS["trouble"], linewidth=2, label="late")] if late else []
    chart.legend(handles=key, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=7, frameon=False)
    return lambda: _label_bars(chart, [each for each in spans if each[1].activity == "work" and each[1].target])


def _draw_axis(chart: Axes, units: Units, period: float) -> None:
    chart.grid(axis="x", color="#dddddd")
    if units.has_clock:
        seconds = period * float(units.seconds)
        least = max(seconds / (14 if seconds < DAY else 7), units.grain)
        step = next((step for step in CLOCK_STEPS if step >= least), DAY * math.ceil(least / DAY))
        chart.xaxis.set_major_locator(MultipleLocator(step / float(units.seconds)))
        chart.xaxis.set_major_formatter(FuncFormatter(lambda time, _: units.at(time)))


def _label_bars(chart: Axes, spans: list[tuple[int, Span]]) -> None:
    """Gives each bar the first label that fits: its name, shortened, without the shared prefix, or that upright."""
    (left, right), (bottom, top), box = chart.get_xlim(), chart.get_ylim(), chart.get_window_extent()
    points = 72 / chart.figure.dpi
    width, height = box.width * points / (right - left), box.height * points / (bottom - top)
    names = sorted({span.target for _, span in spans})
    prefix, short = shared_prefix(names), shortened(names, 16)
    for row, span in spans if height > BAR_FONT else ():
        room, bare = (span.end - span.start) * width, span.target.removeprefix(prefix)
        ways = [(text, 0, room) for text in (span.target, short[span.target], bare)]
        ways += [(bare, 90, 0.9 * height)] if room > BAR_FONT - 2 else []
        for text, angle, _ in [way for way in ways if len(way[0]) * LETTER * BAR_FONT < way[2]][:1]:
            middle = (span.start + span.end) / 2
            chart.text(middle, row, text, rotation=angle, ha="center", va="center", fontsize=BAR_FONT, color="white")
