"""The manual's example configs train, and validate."""

import multiprocessing.dummy
import re
from pathlib import Path

import numpy as np
import pytest

from tests.helpers import ROOT, write_yolo_set
from tests.training import runner_for

EXAMPLES = dict(re.findall(r"```python\n# (\w+\.py)\n(.*?)```", (ROOT / "docs/your-project.md").read_text(), re.DOTALL))


@pytest.mark.parametrize("name", ["my_pure.py", "my_losses.py", "my_fcos.py", "my_rotated.py"])
def test_it_takes_a_step_and_is_scored(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("mmrotate.evaluation.functional.mean_ap.get_context", lambda _: multiprocessing.dummy)  # faster
    write_yolo_set(tmp_path / "my-data", [(64, 64)], count=8, lengths=(20, 24), oriented=True, classes=("car", "bus"))
    for file, code in EXAMPLES.items():
        Path(file).write_text(code)
    small = {"batch_size": 2, "num_workers": 0, "persistent_workers": False}
    changes = {"train_cfg": {"_delete_": True, "type": "IterBasedTrainLoop", "max_iters": 2, "val_interval": 2}}
    changes |= {"train_dataloader": small, "val_dataloader": small, "train_dataloader.dataset.crop.size": 64}
    changes |= {"param_scheduler": None, "val_dataloader.dataset.tiling": {"size": 64, "overlap": 16}}
    runner = runner_for(tmp_path / name, **changes)
    runner.train()
    logged = {key: values.current() for key, values in runner.message_hub.log_scalars.items()}
    assert np.isfinite(logged["train/loss"]) and logged["train/loss_bbox"] > 0
    assert ("val/dota/mAP" if name == "my_rotated.py" else "val/scene/mAP50_area") in logged
