"""Only Muster's own files are ever replaced, and a refusal comes before anything is touched."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from helpers import RELEASES, ROOT, brief, contents, flags

import muster
from muster.files.writing import write_atomic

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


def test_in_a_folder_without_a_ledger_only_a_run_is_known_as_musters(cli, refused, tmp_path):
    assert cli(*GENERATE, "--output", tmp_path / "drawn")[0] == 0
    (tmp_path / "drawn" / ".muster-files").unlink()
    assert "is in the way" in refused(*GENERATE, "--output", tmp_path / "drawn", "--force")
    run = shutil.copytree(RELEASES[0] / "runs" / "grid-hatt", tmp_path / "run")
    assert muster.train(brief(), output=run, force=True).config.world == "delivery"


def test_without_force_the_slower_of_two_planners_keeps_the_others_plan_and_its_own(tmp_path):
    scenario, path = ROOT / "examples" / "wind-farm" / "scenario.yaml", tmp_path / "plan.json"
    with pytest.raises(muster.InputError, match="something else wrote it meanwhile"):
        muster.plan(scenario, iterations=10, output=path, stop=lambda _: put(path) and None)
    [beside] = set(tmp_path.iterdir()) - {path}
    assert (path.read_text(), muster.check(scenario, beside).valid) == ("mine", True)


def test_writers_side_by_side_leave_one_whole_file_with_its_mode(tmp_path):
    path, texts = put(tmp_path / "plan.json"), [letter * 1_000_000 for letter in "abcdefgh"]
    path.chmod(0o600)
    with ThreadPoolExecutor(len(texts)) as pool:
        list(pool.map(partial(write_atomic, path), texts))
    assert (path.read_text() in texts, path.stat().st_mode & 0o777, list(tmp_path.iterdir())) == (True, 0o600, [path])


def test_two_evaluations_cannot_share_a_folder(tmp_path):
    def intrude(world, turn):
        return muster.evaluate("random", world="grid", eval_episodes=1, output=tmp_path)

    with pytest.raises(muster.InputError, match="in use by another process"):
        muster.evaluate(muster.Rule("intruder", intrude), world="delivery", eval_episodes=1, output=tmp_path)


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
