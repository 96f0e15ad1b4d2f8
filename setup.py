"""Has a wheel carry its compiled kernels. All else is in pyproject.toml."""

import subprocess
import sys

from setuptools import Distribution, setup
from setuptools.command.build_py import build_py


class WithKernels(build_py):
    def run(self):
        super().run()
        if not self.editable_mode:
            subprocess.run([sys.executable, "-B", "-m", "muster.building"], cwd=self.build_lib, check=True)


class ForOnePlatform(Distribution):
    def has_ext_modules(self):
        return True


setup(cmdclass={"build_py": WithKernels}, distclass=ForOnePlatform)
