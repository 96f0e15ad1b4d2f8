"""Does each tutorial from its text, with one small update of training and four episodes of evaluation."""

import json
import re

import pytest
from broker_rig import MOSQUITTO, NODE_MODULES
from tutorials import Tutorial

BRIEFLY = "--updates 1 --threads 1 --mappo.episodes 8 --validation.episodes 2"


def briefly(line):
    if line.startswith("muster evaluate"):
        return re.sub(r" --eval-episodes \d+", "", line) + " --eval-episodes 4"
    return re.sub(r"--minutes \S+", BRIEFLY, line)


def test_a_crews_day(tmp_path):
    with Tutorial("crews", tmp_path) as tutorial:
        state = tutorial.follow().wait_for_the_service(lambda state: len(state["open"]) < 9)
    assert not state["unassigned"] and (tutorial.folder / "later.png").exists()


@pytest.mark.skipif(not (MOSQUITTO and NODE_MODULES.exists()), reason="needs mosquitto and the virtual robots")
def test_a_plants_robots(tmp_path):
    with Tutorial("robots", tmp_path, lambda line: re.sub(r" 5$", " 20", line)) as tutorial:
        state = tutorial.follow().wait_for_the_service(lambda state: not state["open"])
    assert not state["unassigned"] and not state["alerts"]


@pytest.mark.parametrize(("name", "methods"), [("policy", 3), ("algorithm", 4)])
def test_learning(name, methods, tmp_path):
    with Tutorial(name, tmp_path, briefly) as tutorial:
        tutorial.follow()
    assert len(json.loads((tutorial.folder / "results" / "summary.json").read_text())["results"]) == methods
