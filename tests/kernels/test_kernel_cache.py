import os
import shutil
import subprocess
import sys

from helpers import ROOT


def test_a_kernel_is_compiled_anew_when_only_what_it_calls_has_changed(tmp_path):
    package = shutil.copytree(
        ROOT / "src" / "muster", tmp_path / "muster", ignore=shutil.ignore_patterns("__pycache__")
    )
    head = "from muster.kernels.compiled import kernel\n"
    (package / "outer.py").write_text(f"{head}from muster.inner import inner\n@kernel\ndef outer(): return inner()")
    script = "from muster.outer import outer; print(outer(), len(outer.stats.cache_hits))"

    def answer_and_hits(answer):
        (package / "inner.py").write_text(f"{head}@kernel\ndef inner(): return {answer}")
        environment = os.environ | {"PYTHONPATH": str(tmp_path), "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        return subprocess.check_output([sys.executable, "-B", "-c", script], env=environment, text=True).split()

    assert [answer_and_hits(answer) for answer in (1, 1, 2)] == [["1", "0"], ["1", "1"], ["2", "0"]]
