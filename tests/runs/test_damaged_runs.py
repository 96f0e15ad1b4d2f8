import shutil

import pytest
from helpers import assert_same_arrays, last_arrays

import muster


@pytest.fixture
def run(delivery_run, tmp_path):
    return muster.Run(shutil.copytree(delivery_run, tmp_path / "run"))


def test_a_torn_line_of_metrics_is_left_out_with_a_notice(run, capsys):
    lines = (run.path / "metrics.jsonl").read_text().splitlines(keepends=True)
    (run.path / "metrics.jsonl").write_text("".join([lines[0], lines[1][:20] + "\n", lines[2], lines[3][:20]]))
    assert [line["update"] for line in run.metrics] == [1, 3]
    assert "line 2: damaged" in capsys.readouterr().err
    assert muster.evaluate(run, config=run.config, eval_episodes=1).results[0].loaded_step in (2, 4)


@pytest.mark.parametrize("damage", ["cut", "flipped", "empty", "exported"])
def test_a_damaged_newest_checkpoint_falls_back_to_the_one_before(damage, run, delivery_run, tmp_path, capsys):
    newest = run.checkpoint_path(4)
    whole, exported = newest.read_bytes(), muster.export(newest, output=tmp_path / "policy.safetensors").read_bytes()
    damaged = {"cut": whole[:-100], "flipped": whole[:-9] + b"123456789", "empty": b"", "exported": exported}[damage]
    newest.write_bytes(damaged)
    (newest.parent / "best.json").write_text('{"update": 4}')
    played = muster.evaluate(run, config=run.config, eval_episodes=1).results[0].loaded_step
    assert played == (4 if damage == "exported" else 2)
    assert_same_arrays(last_arrays(muster.train(resume=run)), last_arrays(delivery_run))
    assert "000004.safetensors" in capsys.readouterr().err
    assert newest.with_stem("000004-unusable-1").read_bytes() == damaged
