"""The wheel, as users get it."""

import os
import shutil
import site
import subprocess
import sys
import zipfile
from importlib import metadata

import pytest
from packaging.requirements import Requirement

from tests.helpers import ROOT, read_csv, run, save, write_yolo_set
from tests.training import small_config


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Built from the sdist, so that both are whole, of a checkout in which links are text files, as on Windows."""
    folder = tmp_path_factory.mktemp("build")
    tracked = subprocess.check_output(
        ["git", "ls-files", "-co", "--exclude-standard"], cwd=ROOT, text=True
    ).splitlines()
    for name in tracked:
        copy = folder / "source" / name
        copy.parent.mkdir(parents=True, exist_ok=True)
        if (ROOT / name).is_symlink():
            copy.write_text(os.readlink(ROOT / name))
        elif (ROOT / name).is_file():
            shutil.copy(ROOT / name, copy)
    run("python", "-m", "build", "--no-isolation", "--outdir", folder, folder / "source")
    return next(folder.glob("*.whl"))


def installed(wheel, folder, *options):
    run("python", "-m", "venv", "--without-pip", folder / "venv")
    run("python", "-m", "pip", "--python", folder / "venv/bin/python", "install", "--no-compile", *options, wheel)
    return folder / "venv/bin"


def test_the_wheel_holds_the_package_and_nothing_beside_it(wheel):
    names = zipfile.ZipFile(wheel).namelist()
    assert {name.partition("/")[0].partition("-")[0] for name in names} == {"mmaerial"}
    assert {"mmaerial/py.typed", "mmaerial/.mim/model-index.yml", "mmaerial/weights/README.md"} <= set(names)
    assert zipfile.ZipFile(wheel).read("mmaerial/.mim/model-index.yml") == (ROOT / "model-index.yml").read_bytes()
    configs = {f"mmaerial/.mim/{path.relative_to(ROOT)}" for path in ROOT.glob("configs/**/*.py")}
    assert configs | {"mmaerial/.mim/tools/train.py"} <= set(names)


@pytest.mark.parametrize(("python", "refused"), [("3.12", False), ("3.13", True)])
def test_the_training_stack_refuses_a_python_that_cannot_build_it(wheel, python, refused):
    (distribution,) = metadata.distributions(path=[str(wheel)])
    needs = [Requirement(line) for line in distribution.requires]
    mmcv = [
        need
        for need in needs
        if need.name == "mmcv" and need.marker.evaluate({"extra": "train", "python_version": python})
    ]
    assert ["3.11.or.3.12" in str(need.specifier) for need in mmcv] == [True] * refused


def test_it_detects_in_a_clean_environment_without_torch(wheel, tmp_path, car_parks):
    programs = installed(wheel, tmp_path)
    assert not list(tmp_path.glob("venv/lib/*/site-packages/torch"))
    run(programs / "mmaerial", "detect", save(tmp_path / "a.jpg", car_parks[0]), cwd=tmp_path)
    assert len(read_csv(tmp_path / "a_detections.csv")) == pytest.approx(len(car_parks[1]), rel=0.1)


def test_mim_finds_our_tools_and_configs_in_it(wheel, tmp_path):
    python = installed(wheel, tmp_path, "--no-deps") / "python"
    (packages,) = tmp_path.glob("venv/lib/*/site-packages")
    (packages / "stack.pth").write_text(site.getsitepackages([sys.prefix])[0])  # the stack, behind the wheel
    config = small_config(tmp_path, "darnet/darnet_dota-vehicles.py", write_yolo_set(tmp_path / "set"), 2)
    mim = (python, "-c", "from mim.cli import cli; cli()")
    assert str(packages) in run(*mim, "train", "mmaerial", config, "--gpus", 0, cwd=tmp_path)
