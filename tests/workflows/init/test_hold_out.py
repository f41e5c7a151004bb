from pathlib import Path

import cv2
import numpy as np
import pytest

from mmaerial.formats import LabelledScene, LabelSet
from mmaerial.workflows.init.hold_out import hold_out
from tests.helpers import as_detections, rectangle, save


def held_out(root, names, stride=0, labels=None):
    """Each image looks ``stride`` pixels further along one strip of ground, or at other ground altogether."""
    ground = np.random.default_rng(0).integers(0, 255, (64, 64 * len(names) + 64, 3), np.uint8)
    ground, scenes = cv2.GaussianBlur(ground, (0, 0), 0.7), []
    for number, name in enumerate(names):
        image = save(root / f"{name}.png", ground[:, number * (stride or 64) :][:, :64])
        car = as_detections([rectangle(30, 30, 20, 8)], labels=labels[number] if labels else 0, classes=("car", "bus"))
        scenes.append(LabelledScene(image, car))
    chosen = hold_out(LabelSet(root, ("car", "bus"), sorted(scenes, key=lambda scene: scene.image)))
    return [[Path(image).relative_to(root).with_suffix("").as_posix() for image, _ in parts] for parts in chosen[1:]]


@pytest.mark.parametrize(
    "pattern", ["frame_{:06}", "{}", "frame{}", "DJI_0005-{:04}", "f{}_rgb", "v_mp4-{}_jpg.rf.a{}f"]
)
def test_one_video_gives_its_end_after_a_gap(tmp_path, pattern):
    names = [pattern.format(number, 99 - number) for number in range(30)]
    validation, gap = held_out(tmp_path, names, stride=4)
    assert validation == names[24:]
    assert len(gap) >= 3 and gap == names[23 : 23 - len(gap) : -1]


def test_numbered_stills_need_no_gap(tmp_path):
    names = [f"P{number:04}" for number in range(20)]
    assert held_out(tmp_path, names) == [names[16:], []]


@pytest.mark.parametrize("pattern", ["v{}_frame{}", "seq{}/{:04}", "flight-{}-{}", "scene{}__{}_0", "DJI_{}_0_{}"])
@pytest.mark.parametrize("videos", [2, 5])
def test_whole_sequences_are_held_out_where_there_are_several(tmp_path, pattern, videos):
    sequences = [[pattern.format(video, frame) for frame in range(6)] for video in range(videos)]
    validation, gap = held_out(tmp_path, [name for sequence in sequences for name in sequence])
    assert validation in sequences and not gap


def test_a_class_is_never_held_out_whole(tmp_path):
    names = [f"{kind}_{number}" for kind in ("bus", "car") for number in range(5)]
    assert held_out(tmp_path, names, labels=[1] * 5 + [0] * 5)[0] == ["bus_4", "car_4"]
