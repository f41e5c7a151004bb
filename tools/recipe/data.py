"""The model-labelled and made-up data sets that the bundled models' configs read."""

import shutil
from pathlib import Path

import numpy as np

from mmaerial import Detections, Detector, config_path
from mmaerial.formats import LabelledScene, LabelSet, coco, read_labels
from mmaerial.rasters import images_in
from mmaerial.visualization.drawing import encoded
from tools.recipe import model_labels, sprites, synthesis
from tools.recipe.lookalikes import lookalike
from tools.recipe.synthesis import CLASSES

DATA = Path("data")
_DRONE_NAMES = {"car": CLASSES[0], "truck": CLASSES[1], "bus": CLASSES[1], "minibus": CLASSES[1]}
_TOWNS = DATA / "unlabelled/uc-merced"
_PASTED, _LOOKALIKES = 4000, 600
HELD_OUT = config_path("kestrel/held_out.txt")


def make(model: str, folder: Path, labeller: Path | None, is_last: bool) -> None:
    if model == "kestrel-open":
        make_for_open(folder, labeller, strict=is_last)
    elif labeller:  # the default model's first stage needs nothing made
        make_for_default(folder, labeller)


def make_for_default(folder: Path, labeller: Path) -> None:
    detector = _fresh(folder, labeller)
    dota = [
        _training("dota-vehicles", without=config_path("kestrel/under_labelled.txt")),
        _training("dota-vehicles-more", without=HELD_OUT),
    ]
    _write(folder / "dota", [scene for part in dota for scene in model_labels.with_misses_ignored(detector, part)])
    towns = _write(folder / "towns", model_labels.labelled(detector, images_in(_TOWNS)))
    _write_pasted(folder, _PASTED, towns, [*dota, _training("drone-cars")], drawn_share=0.15)


def make_for_open(folder: Path, labeller: Path | None, strict: bool) -> None:
    """Only openly licensed data goes in. The first round has no labeller, and so no towns."""
    detector, towns = _fresh(folder, labeller), []
    sources = [_training("drone-cars"), _training("lake-cars")]
    if labeller:
        towns = _write(folder / "towns", model_labels.labelled(detector, images_in(_TOWNS), strict))
        sources.append(LabelSet(folder, CLASSES, [scene for scene in towns if "parking" not in scene.image.stem]))
    _write_pasted(folder, _PASTED, towns, sources, drawn_share=0.55)


def _fresh(folder: Path, labeller: Path | None) -> Detector:
    detector = Detector(labeller)
    np.random.seed(0)
    shutil.rmtree(folder, ignore_errors=True)
    return detector


def _training(name: str, without: str | None = None) -> LabelSet:
    labels = read_labels(DATA / name, split="train", without=without)
    return labels.with_classes(CLASSES, _DRONE_NAMES, all_needed=False)


def _write_pasted(
    folder: Path, count: int, towns: list[LabelledScene], sources: list[LabelSet], drawn_share: float
) -> None:
    grounds = [*_training("no-vehicles", HELD_OUT).scenes * 3, *(scene for scene in towns if len(scene.objects) < 15)]
    scenes = synthesis.write_scenes(folder / "pasted/images", count, grounds, sprites.cut_out(sources), drawn_share)
    _write(folder / "pasted", scenes)
    write_lookalikes(folder / "lookalikes", [scene.image for scene in grounds if not len(scene.objects)])


def write_lookalikes(folder: Path, grounds: list[Path]) -> None:
    folder.mkdir()
    images = [folder / f"{number}.jpg" for number in range(_LOOKALIKES)]
    for image in images:
        image.write_bytes(encoded(lookalike(grounds), ".jpg"))
    _write(folder, [LabelledScene(image, Detections(classes=CLASSES)) for image in images])


def _write(folder: Path, scenes: list[LabelledScene]) -> list[LabelledScene]:
    folder.mkdir(parents=True, exist_ok=True)
    coco.write(folder / "train.json", scenes, CLASSES)
    ignored = np.concatenate([scene.objects.ignored for scene in scenes])
    print(f"{folder}: {len(scenes)} scenes, {(~ignored).sum()} objects, {ignored.sum()} ignored", flush=True)
    return scenes
