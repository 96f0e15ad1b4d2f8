import os
import shutil
import subprocess
import sys

from helpers import ROOT

from muster.kernels import portable

HEAD = "from muster.kernels.compiled import kernel\n"


def test_a_kernel_is_compiled_anew_only_when_what_it_calls_or_reads_has_changed(tmp_path):
    package = shutil.copytree(
        ROOT / "src" / "muster", tmp_path / "muster", ignore=shutil.ignore_patterns("__pycache__", "built")
    )
    (package / "outer.py").write_text(f"{HEAD}from muster import inner\n@kernel\ndef outer(): return inner.inner()")
    script = "from muster.outer import outer; print(outer(), len(outer.stats.cache_hits))"

    def answer_and_hits(factor, constant, remark):
        (package / "plain.py").write_text(f"CONSTANT = {constant}\ndef helper(): return {remark!r}")
        body = f"# {remark}{chr(10) * len(remark)}@kernel\ndef inner(): return {factor} * CONSTANT"
        (package / "inner.py").write_text(f"{HEAD}from muster.plain import CONSTANT\n{body}")
        environment = os.environ | {"PYTHONPATH": str(tmp_path), "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        return subprocess.check_output([sys.executable, "-B", "-c", script], env=environment, text=True).split()

    edits = [(1, 5, "first"), (1, 5, "second"), (2, 5, "second"), (2, 7, "second")]
    assert [answer_and_hits(*edit) for edit in edits] == [["5", "0"], ["5", "1"], ["10", "0"], ["14", "0"]]


def test_built_kernels_are_used_unless_they_do_not_fit(tmp_path):
    ignored = shutil.ignore_patterns("__pycache__", "built")
    package = shutil.copytree(ROOT / "src" / "muster", tmp_path / "muster", ignore=ignored)
    (package / "one.py").write_text(f"{HEAD}@kernel\ndef one(): return 1")

    def is_loaded(cache, before="", **variables):
        script = f"{before}\nfrom muster.one import one; assert one() == 1; print(len(one.stats.cache_hits))"
        variables |= {"PYTHONPATH": str(tmp_path), "NUMBA_CACHE_DIR": str(tmp_path / cache)}
        return int(subprocess.check_output([sys.executable, "-B", "-c", script], env=os.environ | variables))

    assert not is_loaded("of the build", **portable.ENVIRONMENT)
    assert is_loaded("empty")
    assert not is_loaded("other numba", "import numba; numba.__version__ = '0.1'")
    assert not is_loaded("old processor", "from muster.kernels import portable; portable.FEATURES = ['unheard-of']")
    assert not is_loaded("named processor", NUMBA_CPU_NAME="generic")
