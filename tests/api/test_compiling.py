"""`muster compile` runs each rehearsal in a process of its own."""

import pytest

import muster
from muster.api import rehearsals


@pytest.mark.parametrize("rehearse", [*rehearsals.FOR_PLANNING, *rehearsals.FOR_RESEARCH])
def test_a_rehearsal_runs_and_leaves_no_file(rehearse, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rehearse()
    assert not any(tmp_path.iterdir())


def test_the_command_runs_them_in_helpers(cli, monkeypatch):
    monkeypatch.setattr(rehearsals, "FOR_PLANNING", [rehearsals.rehearse_ordering])
    assert cli("compile", "--planning-only")[0] == 0


def test_a_helper_that_fails_is_named(monkeypatch):
    monkeypatch.setattr(rehearsals, "FOR_PLANNING", [rehearsals._play])  # it lacks its argument
    with pytest.raises(ChildProcessError, match="failed in _play"):
        muster.compile(planning_only=True)
