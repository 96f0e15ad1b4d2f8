"""What a type checker sees of `import muster`."""

import re

from mypy import api

import muster

PROGRAM = """
import muster

robot = muster.ScheduleRobot(name="van", position=(0, 0), speed=1, skills={"arm": 1})
task = muster.ScheduleTask(name="gate", position=(3, 4), duration=2, needs={"arm": 1})
plan = muster.plan(muster.ScheduleScenario(robots=[robot], tasks=[task]), stop=lambda progress: progress.seconds > 0)
bound: float | None = plan.statistics.lower_bound
"""
MISTAKES = [
    "muster.plna",
    "muster.plan('day.yaml', seconds='1')",
    "muster.ScheduleTask(name='a')",
    "muster.check('a', plan).vaild",
]


def test_a_scenario_can_be_built_in_code():
    exec(PROGRAM, names := {})
    assert names["plan"].metrics["makespan"] == names["bound"] == 12


def test_mypy_accepts_a_program_and_every_public_name_but_finds_each_mistake(tmp_path):
    settings = tmp_path / "mypy.ini"  # to read these libraries would take most of the time
    skipped = ",".join(
        f"{name}.*" for name in ("torch", "numba", "matplotlib", "scipy", "ray", "ortools", "onnxscript")
    )
    settings.write_text(f"[mypy]\n[mypy-{skipped}]\nfollow_imports = skip\nfollow_imports_for_stubs = true")
    right = [*PROGRAM.splitlines(), *(f"muster.{name}" for name in muster.__all__)]
    report, _, _ = api.run(
        ["--strict", f"--config-file={settings}", "--follow-imports=silent", "-c", "\n".join(right + MISTAKES)]
    )
    blamed = {int(line) - len(right) for line in re.findall(r"<string>:(\d+): error", report)}
    assert blamed == set(range(1, len(MISTAKES) + 1)), report
