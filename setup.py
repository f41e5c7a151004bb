"""All settings are in setup.cfg. This puts what mim needs into the wheel, also where git made no symbolic links."""

import shutil
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py

MIM_FILES = ("model-index.yml", "tools/*.py", *(f"configs/**/*.{kind}" for kind in ("py", "yml", "md", "txt")))


class BuildWithMimFiles(build_py):
    def run(self) -> None:
        super().run()
        folder = Path(self.build_lib, "mmaerial", ".mim")
        shutil.rmtree(folder, ignore_errors=True)
        for source in (path for pattern in MIM_FILES for path in Path().glob(pattern)):
            (folder / source).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, folder / source)


setup(cmdclass={"build_py": BuildWithMimFiles})
