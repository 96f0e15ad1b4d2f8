import os
import shutil
import subprocess
import sys

from helpers import ROOT

HEAD = "from muster.kernels.compiled import kernel\n"


def test_a_kernel_is_compiled_anew_only_when_what_it_calls_or_reads_has_changed(tmp_path):
    package = shutil.copytree(
        ROOT / "src" / "muster", tmp_path / "muster", ignore=shutil.ignore_patterns("__pycache__")
    )
    (package / "outer.py").write_text(f"{HEAD}from muster import inner\n@kernel\ndef outer(): return inner.inner()")
    script = "from muster.outer import outer; print(outer(), len(outer.stats.cache_hits))"

    def answer_and_hits(factor, constant, remark):
        (package / "plain.py").write_text(f"CONSTANT = {constant}\ndef helper(): return {remark!r}")
        body = f"# {remark}\n@kernel\ndef inner(): return {factor} * CONSTANT"
        (package / "inner.py").write_text(f"{HEAD}from muster.plain import CONSTANT\n{body}")
        environment = os.environ | {"PYTHONPATH": str(tmp_path), "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        return subprocess.check_output([sys.executable, "-B", "-c", script], env=environment, text=True).split()

    edits = [(1, 5, "first"), (1, 5, "second"), (2, 5, "second"), (2, 7, "second")]
    assert [answer_and_hits(*edit) for edit in edits] == [["5", "0"], ["5", "1"], ["10", "0"], ["14", "0"]]
