"""Only Muster's own files are ever replaced, and a refusal comes before anything is touched."""

import shutil

import pytest
from helpers import RELEASES, ROOT, brief, contents, flags

import muster

EVALUATE = ["evaluate", "nearest", "--world", "delivery", "--eval-episodes", 2, "--save-plans"]
GENERATE = ["generate", "--world", "delivery", "--count", 1]
TRAIN = ["train", *flags(brief())]


def put(path, text="mine"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


@pytest.fixture
def refused(cli, tmp_path):
    def run(*tokens):
        before = contents(tmp_path)
        status, said = cli(*tokens)
        assert (status, contents(tmp_path) == before) == (2, True), said
        return said

    return run


@pytest.mark.parametrize(
    ("command", "name"),
    [
        *((EVALUATE, name) for name in ("episodes.csv", "summary.json", "table.tex", "replays/nearest.html")),
        (EVALUATE, "plans/nearest/delivery-40000-000.json"),
        (GENERATE, "delivery-40000-000.json"),
        *((TRAIN, name) for name in ("config.yaml", "metrics.jsonl", "checkpoints/000002.safetensors")),
    ],
)
def test_not_even_force_replaces_a_users_file(command, name, refused, tmp_path):
    put(tmp_path / name)
    assert name in refused(*command, "--output", tmp_path, "--force")


@pytest.mark.parametrize("command", [EVALUATE, GENERATE, TRAIN], ids=lambda command: command[0])
def test_force_renews_musters_files_and_keeps_the_users_among_them(command, cli, tmp_path):
    assert cli(*command, "--output", tmp_path)[0] == 0
    own = [
        put(tmp_path / name) for name in ("plans/nearest/monday.json", "replays/a.html", "checkpoints/b.safetensors")
    ]
    assert cli(*command, "--output", tmp_path, "--force")[0] == 0
    assert [path.read_text() for path in own] == ["mine"] * 3


def test_a_result_that_the_user_has_edited_is_theirs(cli, refused, tmp_path):
    cli(*EVALUATE, "--output", tmp_path)
    put(tmp_path / "table.tex", (tmp_path / "table.tex").read_text() + "% checked")
    assert "table.tex" in refused(*EVALUATE, "--output", tmp_path, "--force")


def test_the_releases_folders_are_known_as_musters(cli, tmp_path):
    results = shutil.copytree(RELEASES[0] / "evaluation", tmp_path / "results")
    stale, own = list(results.glob("plans/*/*.json")), put(results / "plans" / "monday.json")
    assert cli("evaluate", "random", "--world", "grid", "--eval-episodes", 2, "--output", results, "--force")[0] == 0
    assert (len(stale) > 0, any(path.exists() for path in stale), own.exists()) == (True, False, True)
    run = shutil.copytree(RELEASES[0] / "runs" / "grid-hatt", tmp_path / "run")
    assert muster.train(brief(), output=run, force=True).config.world == "delivery"


def test_no_input_is_replaced(delivery_run, refused, tmp_path):
    day, run = shutil.copytree(ROOT / "examples" / "wind-farm", tmp_path / "day"), tmp_path / "run"
    shutil.copytree(delivery_run, run)
    muster.plan(day / "scenario.yaml", iterations=1, output=day / "plan.json")
    (day / "link.csv").symlink_to(day / "robots.csv")
    plan, newest = ("plan", day / "scenario.yaml", "--force"), muster.Run(run).checkpoint_path(4)
    assert "is an input" in refused(*plan, "--output", day / "tasks.csv")
    assert "is an input" in refused(*plan, "--output", day / "link.csv")
    assert "is an input" in refused(*plan, "--start", day / "plan.json", "--output", day / "plan.json")
    assert "is an input" in refused(*TRAIN, "--init-from", run, "--output", run, "--force")
    assert "is an input" in refused("train", run / "config.yaml", "--output", run, "--force")
    assert "a checkpoint of the run" in refused("export", run, "--output", newest, "--force")


@pytest.mark.parametrize("force", [[], ["--force"]])
def test_a_study_spares_a_users_table(force, refused, tmp_path):
    put(tmp_path / "paper" / "table.tex")
    said = refused("study", ROOT / "examples" / "study.yaml", "--output", tmp_path / "paper", *force)
    assert "table.tex" in said or not force
