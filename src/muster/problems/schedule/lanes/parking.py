"""Where robots may stay, and where they stand when a plan begins."""

from collections.abc import Iterator

from muster.problems.schedule.entries import ScheduleEntries
from muster.problems.schedule.history import History
from muster.problems.schedule.lanes.checks import road_rule_of
from muster.problems.schedule.lanes.layout import Stay
from muster.problems.schedule.lanes.requirements import starting_nodes
from muster.problems.schedule.plan import SchedulePlan


def parking_of(scenario: ScheduleEntries) -> list[str]:
    """Returns the parking nodes. By default these are where robots start, and the dead ends that have no work."""
    layout = scenario.layout
    assert layout
    if stated := [*layout.parking, *(str(site.position) for site in scenario.parking)]:
        return [*dict.fromkeys(node for position in stated for node in layout.nodes_at(position))]
    positions = [each.position for each in (*scenario.tasks, *scenario.stations.values())]
    positions += [task.end for task in scenario.tasks]
    for_work = {node for position in filter(None, positions) for node in layout.nodes_at(str(position))}
    dead_ends = (layout.network.names[node] for node in layout.network.dead_ends)
    starts = starting_nodes(layout, scenario.robots).values()
    return [*dict.fromkeys([*starts, *(node for node in dead_ends if node not in for_work)])]


def standing_nodes(past: History, old: SchedulePlan | None) -> dict[str, str]:
    """Returns the node on which each robot stands when the plan begins.

    On a day that is under way, robots whose place was reported keep theirs, and the others get the nearest free one.
    """
    layout = past.atlas.layout
    assert layout
    if past.plan.now is None:
        return starting_nodes(layout, past.scenario.robots)
    rule = road_rule_of(past)
    standing: dict[str, list[Stay]] = {}

    def doubt(name: str) -> tuple[bool, int, bool]:
        track, nodes = past.day.tracks[name], layout.nodes_at(past.states[name].place.label)
        return not track.is_placed_by_a_reading, len(nodes), track.toward is not None

    for name in sorted(past.states, key=doubt):
        stays = ([Stay(node=node, arrive=0)] for node in _likely_nodes(past, name, old))
        standing[name] = next(each for each in stays if not any(rule.clashes(standing | {name: each})))
    return {name: standing[name][0].node for name in past.states}


def _likely_nodes(past: History, name: str, old: SchedulePlan | None) -> Iterator[str]:
    layout, state, track = past.atlas.layout, past.states[name], past.day.tracks[name]
    assert layout
    nodes, path = layout.nodes_at(state.place.label), old.paths.get(name, ()) if old else ()
    planned = [stay.node for stay in path if stay.leave is None or stay.leave >= state.since][:1]
    reported = track.sighted_on.label if track.sighted_on else None
    yield from sorted(nodes, key=lambda node: (node != reported, node not in planned))
    if track.toward in layout.nodes:
        yield str(track.toward)
    ways, target = past.atlas.lanes_of(state.robot), layout.network.targets[state.place.label]
    ways.fill([target])
    yield from (layout.network.names[node] for node in ways.to_go[target].argsort(kind="stable").tolist())
