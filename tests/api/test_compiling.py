"""The kernels that a wheel carries, and `muster compile`."""

import subprocess
import sys

import pytest
from helpers import ROOT

import muster
from muster.api import warm_ups
from muster.planning.schedule.warm_ups import warm_up_ordering

# The rehearsals come first, without torch as in a build. After them, no use of a policy may need another kernel.
SCRIPT = """
import sys
from muster.api import warm_ups
from muster.kernels.cache import _KernelCache

for rehearse in (*warm_ups.FOR_PLANNING, *warm_ups.FOR_RESEARCH):
    rehearse()
assert "torch" not in sys.modules

import muster
load = _KernelCache.load_overload
_KernelCache.load_overload = lambda cache, *rest: print("LACKING", cache.name) or load(cache, *rest)
briefly = {"updates": 1, "threads": 1, "mappo.episodes": 8, "validation.episodes": 2}
for number, (world, small) in enumerate([*warm_ups.SMALL.items(), ("schedule", warm_ups.SMALL_DAY)]):
    muster.train({"world": world, **small, **briefly}, output=f"{sys.argv[1]}/{number}")
    muster.evaluate(["pretrained"], world=world, eval_episodes=2, **small)
    [scenario] = muster.generate(world, count=1, **small)
    for method in ("pretrained",) if world == "grid" else ("pretrained", "search"):
        muster.plan(scenario, method, **({"iterations": 20} if method == "search" else {}))
for name in ("factory", "week", "utility"):
    muster.plan(f"{sys.argv[2]}/examples/{name}/scenario.yaml", iterations=20)
    muster.LiveDay(f"{sys.argv[2]}/examples/{name}/scenario.yaml", iterations=5).update()
"""


def test_the_rehearsals_need_no_torch_leave_no_file_and_call_every_kernel(tmp_path):
    (tmp_path / "here").mkdir()
    said = subprocess.check_output([sys.executable, "-c", SCRIPT, tmp_path, ROOT], text=True, cwd=tmp_path / "here")
    assert [line for line in said.splitlines() if line.startswith("LACKING")] == []
    assert not any((tmp_path / "here").iterdir())


def test_the_command_runs_them_in_helpers(cli, monkeypatch):
    monkeypatch.setattr(warm_ups, "FOR_PLANNING", [warm_up_ordering])
    assert cli("compile", "--planning-only")[0] == 0


def test_a_helper_that_fails_is_named(monkeypatch):
    monkeypatch.setattr(warm_ups, "FOR_PLANNING", [warm_ups._play])  # it lacks its argument
    with pytest.raises(ChildProcessError, match="failed in _play"):
        muster.compile(planning_only=True)
