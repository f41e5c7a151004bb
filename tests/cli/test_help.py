import pytest

from mmaerial.predictors.catalogue import named_configs
from tests.helpers import run


@pytest.mark.parametrize("command", ["detect", "evaluate", "init", "export", "convert", "models", "doctor"])
def test_each_help_has_an_example_and_imports_nothing_heavy(command):
    printed = run("python", "-X", "importtime", "-m", "mmaerial", command, "--help")
    assert f"example:\n  mmaerial {command}" in printed
    assert "numpy" not in printed


def test_models_lists_every_config(cli):
    assert set(named_configs()) <= set(cli("models")[1].split())


def test_doctor_prints_the_mend_for_a_fault(cli, tmp_path, monkeypatch):
    pytest.importorskip("mmengine")
    for broken in ("mmcv", "torch", "mmdet", "mmrotate"):
        (tmp_path / f"{broken}.py").write_text("raise ImportError('no compiled operators')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    status, out, _ = cli("doctor")
    assert status == 1
    assert "ok     bundled model" in out
    assert (
        "FAULT  MMCV's operators: ImportError: no compiled operators\n         pip install --no-build-isolation" in out
    )
