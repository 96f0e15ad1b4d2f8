"""The report of a comparison: one HTML page, with its tables in Markdown and LaTeX beside it."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np

from muster.evaluation.results import Comparison, Evaluation, replay_name
from muster.evaluation.statistics import Interval, interquartile_estimate
from muster.evaluation.unfinished_work import WORK_METRICS, Episodes, best_of, describe_limit, is_mostly_at_limit
from muster.files.output_folder import OutputFolder
from muster.report.curves import Plot, against_bytes, chart, learning_curves
from muster.report.findings import findings, winner
from muster.report.pages import render
from muster.report.replay import first_replay

LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "[": "{[}", "]": "{]}"}
LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "*": "{*}"}
LATEX |= {mark: f"\\{mark}" for mark in "&%$#_{}"}
# This matches what Markdown reads as markup. It spares an underscore inside a word, and brackets that make no link.
MARKUP = re.compile(r"[\\`*<>|&~$]|(?<!\w)_|_(?!\w)|\](?=[(\[])")
RADIO_METRICS = ("makespan", "success", "bytes", "belief_age", "wasted_trips", "network_calls")
IQM = "interquartile mean"
FORESIGHT = " A method with foresight knows of releases and outages in advance, which the others do not."


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    best: Collection[int] = ()  # the indices of the rows that the page marks as best

    def markdown(self) -> str:
        header, *rows = ([MARKUP.sub(r"\\\g<0>", cell) for cell in row] for row in (self.header, *self.rows))
        title = MARKUP.sub(r"\\\g<0>", self.title)
        return f"{title}\n\n" + "".join(f"| {' | '.join(row)} |\n" for row in (header, ["---"] * len(header), *rows))

    def latex(self) -> str:
        cells = ([cell.translate(str.maketrans(LATEX)) for cell in row] for row in (self.header, *self.rows))
        header, *rows = (" & ".join(row) + r" \\" for row in cells)
        begin = rf"\begin{{tabular}}{{l{'r' * (len(self.header) - 1)}}}"
        return "\n".join(
            [f"% {self.title}", begin, r"\hline", header, r"\hline", *rows, r"\hline", r"\end{tabular}", ""]
        )


@dataclass(frozen=True)
class Report:
    title: str
    lead: str
    tables: Sequence[Table]
    plots: Sequence[Plot]
    replays: Mapping[str, str]  # the path of each method's replay, relative to the report's folder
    findings: str = ""

    def save(self, folder: Path) -> None:
        links = {label: quote(path) for label, path in self.replays.items()}
        charts = [(plot, chart(plot)) for plot in self.plots if plot.curves]
        page = render("report.html", title=self.title, report=self, charts=charts, links=links)
        output, findings = OutputFolder(folder), MARKUP.sub(r"\\\g<0>", self.findings)
        output.write("report.html", page)
        output.write("table.md", "\n".join([f"{self.lead} {findings}\n", *(table.markdown() for table in self.tables)]))
        output.write("table.tex", "\n".join([f"% {self.lead}", *(table.latex() for table in self.tables)]))


def figure(value: float) -> str:
    """Formats a number, with fewer decimals the larger it is."""
    if abs(value) >= 100_000:
        return f"{value:,.0f}"
    return f"{value:.1f}" if abs(value) >= 100 else f"{value:.2f}" if abs(value) >= 1 else f"{value:.3f}"


def estimate(mean: float, interval: Interval) -> str:
    return figure(mean) + (f" [{figure(interval[0])}, {figure(interval[1])}]" if interval else "")


def mean_text(episodes: Episodes, metric: str, interval: Interval) -> str:
    """Formats the mean with its interval or, where most episodes hit the time limit, says so instead."""
    if is_mostly_at_limit(episodes) and metric not in WORK_METRICS:
        return describe_limit(episodes)
    return estimate(episodes[metric].mean(), interval)


def iqm_text(episodes: Episodes, metric: str) -> str:
    """Formats the interquartile mean with its interval. It is empty where most episodes hit the time limit."""
    if is_mostly_at_limit(episodes) and metric not in WORK_METRICS:
        return ""
    return estimate(*interquartile_estimate(np.atleast_2d(episodes[metric])))


def other_metrics(known: Collection[str], main: str, usual: Sequence[str]) -> list[str]:
    """Returns the metrics that a table shows beside the main one."""
    wanted = RADIO_METRICS if "bytes" in known else usual
    return [metric for metric in wanted if metric in known and metric != main]


def marked(label: str, with_foresight: Collection[str]) -> str:
    return f"{label} (foresight)" if label in with_foresight else label


def differences(
    comparisons: Sequence[Comparison], metric: str, maximise: bool, with_foresight: Collection[str]
) -> Table:
    rows = [
        (
            f"{marked(c.method, with_foresight)} - {marked(c.baseline, with_foresight)}",
            estimate(c.difference, c.ci),
            f"none: {c.caveat}" if c.caveat else f"{c.p_value:.2g}",
            f"{c.wins}/{c.ties}/{c.losses}",
            winner(c, maximise) or ("not tested" if c.caveat else "neither"),
        )
        for c in comparisons
    ]
    header = "pair", f"difference in {metric}", "p (Holm)", "won/tied/lost", "significantly better"
    return Table("Paired differences", header, rows)


def differing_settings(settings: Mapping[str, Mapping[str, Any]]) -> Table:
    """Returns a table of the settings in which the runs differ.

    Presets differ between networks and schedules, so it often lists more settings than the user has set.
    """
    rows = []
    for name in dict.fromkeys(name for own in settings.values() for name in own):
        holders: dict[str, list[str]] = {}
        for label, own in settings.items():
            holders.setdefault("not set" if own.get(name) is None else str(own[name]), []).append(label)
        if len(holders) > 1:
            commonest = max(holders.values(), key=len)
            for value, labels in holders.items():
                rows.append((name, value, "the others" if labels is commonest and labels[2:] else "; ".join(labels)))
    return Table("Settings that differ", ("setting", "value", "trained with it"), rows)


def _standings(done: Evaluation) -> Table:
    records = {(c.method, c.baseline): f"{c.wins}/{c.ties}/{c.losses}" for c in done.comparisons}
    records |= {(c.baseline, c.method): f"{c.losses}/{c.ties}/{c.wins}" for c in done.comparisons}
    labels = [each.method for each in done.ratings]
    rows = [
        (own.method, estimate(own.rating, own.ci), *(records.get((own.method, rival), "") for rival in labels))
        for own in done.ratings
    ]
    return Table("Bradley-Terry ratings, and games won/tied/lost against each", ("method", "rating", *labels), rows)


def report_of(done: Evaluation, replays: Mapping[str, str]) -> Report:
    known = done.results[0].episodes
    usual = [] if done.ratings else [metric for metric in known if metric != done.metric][:3]
    others, middle = other_metrics(known, done.metric, usual), [] if done.ratings else [IQM]
    with_foresight = {result.method for result in done.results if result.has_foresight}
    rows = [
        (
            marked(result.method, with_foresight),
            mean_text(result.episodes, done.metric, result.interval(done.metric)),
            *(iqm_text(result.episodes, done.metric) for _ in middle),
            *(figure(result.mean(metric)) for metric in others),
            f"{result.seconds:.2f}",
            f"{result.parameters:,}" if result.parameters else "",
        )
        for result in done.results
    ]
    played = {result.method: result.episodes for result in done.results}
    best = [[*played].index(label) for label in best_of(played, done.metric, done.maximise)]
    header = ("method", done.metric, *middle, *others, "seconds", "parameters")
    shown = len(header) if any(result.parameters for result in done.results) else -1
    tables = [Table("Results", header[:shown], [row[:shown] for row in rows], best), _standings(done)]
    tables.append(differences(done.comparisons, done.metric, done.maximise, with_foresight))
    tables.append(differing_settings({each.method: each.training for each in done.results if each.training}))
    lead = f"{len(done.scenarios)} {done.world} scenarios. Means with 95% intervals." + (
        FORESIGHT if with_foresight else ""
    )
    curves = {result.method: [result.curve] for result in done.results if result.curve}
    found = findings(played, done.comparisons, done.metric, done.maximise)
    return Report(
        "Evaluation",
        lead,
        [table for table in tables if table.rows],
        [learning_curves(curves, done.validated_by or done.metric), against_bytes(played)],
        replays,
        found,
    )


def save_report(done: Evaluation, folder: Path) -> None:
    """Writes an evaluation's report, with a replay of each method's first plan."""
    output, replays = OutputFolder(folder), {}
    for result in done.results:
        if page := first_replay(done.example, result.plans):
            replays[result.method] = replay_name(result.method)
            output.write(replays[result.method], page)
    report_of(done, replays).save(folder)
