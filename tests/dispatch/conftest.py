import json

import pytest
from helpers import CASES

import muster


@pytest.fixture
def answers():
    """To the lines of a file among the live cases."""

    def play(scenario, lines, **options):
        options = options if "method" in options else {"iterations": 300} | options
        with muster.LiveDay(CASES / "live" / scenario, **options) as live:
            return [live.answer(json.loads(line)) for line in (CASES / "live" / lines).read_text().splitlines()]

    return play
