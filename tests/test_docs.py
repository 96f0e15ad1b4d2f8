"""Runs the manual's examples, with one small update of training, four episodes of evaluation and one seed.

`muster serve` never ends, so `tests/service` and `test_tutorials.py` run it.
"""

import re
import shlex
import shutil
import subprocess
import sys
import zipfile

import pytest
import reference
from helpers import ROOT

import muster
from muster.kernels import portable

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
WITH_EXAMPLES = [page for page in PAGES if page.parent.name != "tutorials"]
BRIEFLY = "--updates 1 --threads 1 --mappo.episodes 8 --validation.episodes 2"


def blocks(page):
    return re.findall(r"^```(sh|python|yaml)\n(.*?)^```", page.read_text(), re.S | re.M)


def briefly(line):
    line = re.sub(r"--eval-episodes \d+", "--eval-episodes 4", line)
    small = " --env.robots 4 --env.tasks 4" if "Imitation" in line else ""  # its teacher looks ahead
    return re.sub(r"--minutes \S+", BRIEFLY + small, line)


@pytest.mark.parametrize("page", [page for page in WITH_EXAMPLES if blocks(page)], ids=lambda page: page.name)
def test_the_examples_of_a_page_run(page, cli, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    for study in tmp_path.glob("examples/*study.yaml"):
        study.write_text(study.read_text().replace("seeds: [0, 1]", "seeds: [0]"))
        study.write_text(re.sub(r"episodes: \d+", "episodes: 4", study.read_text()))
    monkeypatch.chdir(tmp_path)
    for language, code in blocks(page):
        if language == "python":
            exec(code, {})
        elif language == "yaml":
            (tmp_path / "example.yaml").write_text(code)
            assert muster.plan("example.yaml").method
        for line in re.findall(r"^(?:\.venv/bin/)?muster (?!serve )(.*)", code, re.M):
            status, said = cli(*shlex.split(briefly(line)))
            assert status == 0, (line, said)


def test_the_reference_is_that_of_the_code():
    stale = [name for name, text in reference.pages().items() if (reference.FOLDER / name).read_text() != text]
    assert not stale, "run `make docs`"


def test_the_manual_names_only_files_that_exist():
    for page in PAGES:
        for name in re.findall(r"`([\w/]+/\w+\.py)`", page.read_text()):
            assert "NAME" in name or any((folder / name).exists() for folder in (ROOT, ROOT / "src/muster")), name


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            assert anchor in [
                re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")
                for title in re.findall(r"^#+ (.*)", linked.read_text(), re.M)
            ]


@pytest.mark.skipif(not portable.FOLDER.exists(), reason="without `make setup`, it would compile every kernel")
def test_a_wheel_has_every_file_of_the_package(tmp_path):
    ignored = shutil.ignore_patterns("__pycache__", "*.egg-info")
    shutil.copytree(ROOT / "src", tmp_path / "src", ignore=ignored)
    for name in ("pyproject.toml", "setup.py", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, tmp_path)
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--no-isolation", tmp_path], check=True, capture_output=True
    )
    with zipfile.ZipFile(next(tmp_path.glob("dist/*.whl"))) as wheel:
        sizes = {entry.filename: entry.file_size for entry in wheel.infolist() if entry.filename.startswith("muster/")}
    source = [path.relative_to(tmp_path / "src") for path in (tmp_path / "src" / "muster").rglob("*") if path.is_file()]
    assert {name for name in sizes if "/built/" not in name} == {p.as_posix() for p in source if "built" not in p.parts}
    assert any(name.startswith("muster/kernels/built/muster.planning.schedule.search.annealing.work") for name in sizes)
    policies = ("delivery", "delivery-radio", "schedule", "schedule-day", "grid")
    assert all(sizes[f"muster/pretrained/{policy}.safetensors"] < 1e6 for policy in policies)
