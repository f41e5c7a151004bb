"""The one dataset, behind which every label format stands."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from logging import WARNING
from typing import Any

import cv2
import numpy as np
from mmengine.dataset import BaseDataset, Compose, force_full_init
from mmengine.logging import print_log

from mmaerial.datasets.hard_negatives import HardNegatives
from mmaerial.datasets.notes import NotingStep
from mmaerial.datasets.pixel_pipeline import LoadObjects, fixed_input_size, loaded_image, with_labels_from_memory
from mmaerial.datasets.scene_cache import SceneCache
from mmaerial.formats import read_labels
from mmaerial.rasters.raster import reduction_step
from mmaerial.registry import DATASETS
from mmaerial.scenes.detections import Detections
from mmaerial.tiling.cropping import Cropper, Spot
from mmaerial.tiling.tiles import Tiling
from mmaerial.utils.errors import InputError

DEFAULT_TILING = {"size": 1024, "overlap": 128}
_UNTRUSTED_LENGTHS = 3  # this near to a label, most "false" alarms are objects that the labeller missed


@DATASETS.register_module()
class SceneDataset(BaseDataset):
    """Whole labelled scenes. An item is a random crop in training, and a tile in ``test_mode``.

    It stands in for the pipeline's ``LoadImageFromFile`` and ``LoadAnnotations``. Boxes have the ``box_type`` that
    the latter names; otherwise they are ``tbox`` before ``PackCropInputs``, and ``hbox`` before ``PackDetInputs``.

    Args:
        data_root: the data set's folder, as it unpacks.
        format, split, options: for :func:`mmaerial.formats.read_labels`.
        metainfo: its ``classes`` picks classes and their order. By default, all.
        rename: new names for classes; several may share one.
        crop: settings of :class:`Cropper`.
        tiling: the ``size`` and ``overlap`` of test tiles.
        scale: a factor on the size of every scene.
        object_length: instead, scale each scene until its objects of the first class are this many pixels long.
        object_metres: those objects' length on the ground, with which detection gets the scale from a map.
        revisit: the share of crops placed on recent false alarms, which ``FalseAlarmHook`` reports.
        partial: this is one source of several, which may lack some classes, or hold no objects at all.
        bands: one or three channels, counted from 1.
        cache_gb: memory for decoded training scenes, in each loader process.
        gsd: the scenes' ground sample distance, with which detection adapts ``scale`` to other imagery.
        indices: the scenes to keep, or how many of the first.
        whole_scenes: a test item is a whole scene, as MMDetection's analysis tools expect. ``SceneValLoop`` and
            ``SceneTestLoop`` still run it by tiles.
    """

    def __init__(
        self,
        data_root: str,
        format: str | None = None,
        split: str | None = None,
        options: Mapping[str, Any] | None = None,
        metainfo: Mapping[str, Any] | None = None,
        rename: Mapping[str, str] | None = None,
        crop: Mapping[str, Any] | None = None,
        tiling: Mapping[str, int] | None = None,
        scale: float = 1.0,
        object_length: float | None = None,
        object_metres: float | None = None,
        revisit: float = 0.0,
        partial: bool = False,
        bands: Sequence[int] | None = None,
        cache_gb: float = 4.0,
        pipeline: Sequence[dict] = (),
        test_mode: bool = False,
        lazy_init: bool = False,
        gsd: float | None = None,
        indices: int | Sequence[int] | None = None,
        whole_scenes: bool = False,
        max_refetch: int = 1000,
    ) -> None:
        self._source = {"format": format, "split": split, **(options or {})}
        self._rename, self._partial, self.bands = rename, partial, bands
        self._cropper = Cropper(**(crop or {}))
        self._crop_size = np.broadcast_to(self._cropper.size, 2).tolist()
        self._tiling = {**DEFAULT_TILING, **(tiling or {})}
        self._scale, self._object_length, self._revisit = scale, object_length, revisit
        self._cache_bytes = 0 if test_mode else cache_gb * 2**30
        self._kept_scenes, self._whole_scenes = indices, whole_scenes
        self._least_side = self._tiling["size"] if test_mode and fixed_input_size(pipeline) else 0
        super().__init__(
            metainfo=metainfo,
            data_root=data_root,
            serialize_data=False,
            test_mode=test_mode,
            lazy_init=True,
            max_refetch=max_refetch,
        )
        steps = Compose(with_labels_from_memory(pipeline, not test_mode)).transforms
        self._box_types = {step.box_type for step in steps if isinstance(step, LoadObjects)}
        self.pipeline = Compose([self._load, *steps[:-1], *map(NotingStep, steps[-1:])])
        if not lazy_init:
            self.full_init()

    def load_data_list(self) -> list[dict]:
        labels = read_labels(self.data_root, **self._source, unlabelled=self.test_mode)
        present = labels.at_hand()
        if absent := len(labels.scenes) - len(present.scenes):
            print_log(f"{self.data_root}: {absent} labelled images are missing, and left out", "current", WARNING)
        all_needed = not (self.test_mode or self._partial)
        classes = self._metainfo.get("classes")
        if classes and self.test_mode and not len(present.objects):
            present = replace(present, classes=tuple(classes))  # images alone, for `format_only`
        labels = present.with_classes(classes, self._rename, all_needed=all_needed)
        self._metainfo["classes"] = labels.classes
        if not labels.scenes or (all_needed and not any(len(scene.objects) for scene in labels.scenes)):
            raise InputError(f"{self.data_root}: split {self._source['split']!r} has no labelled images")

        kept = _kept_numbers(len(labels.scenes), self._kept_scenes)
        self.scenes = [labels.scenes[number] for number in kept]
        self._rasters = SceneCache(self.scenes, self.bands, self._cache_bytes)
        self._lengths = labels.usual_lengths()[kept]
        self.scales = labels.scales(self._scale, self._object_length)[kept]
        if not self.test_mode:
            self._check_turns(labels.is_oriented)
            return self._crop_items()
        return [{"scene": number} for number in range(len(kept))] if self._whole_scenes else self._tile_items()

    @force_full_init
    def get_data_info(self, idx: int) -> dict:
        """As in MMDetection. A training crop is not drawn yet, so it has no ``instances``."""
        item = self.data_list[idx]
        scene = self.scenes[item["scene"]]
        info = {**item, "img_path": str(scene.image), "img_id": idx % len(self), "is_oriented": scene.oriented}
        if not self.test_mode:
            return {**info, "width": self._crop_size[0], "height": self._crop_size[1]}
        objects, (width, height) = self._on_tile(**item) if "tile" in item else (scene.objects, scene.size)
        return {**info, "width": width, "height": height, "objects": objects, "instances": instance_dicts(objects)}

    @force_full_init
    def get_cat_ids(self, idx: int) -> list[int]:
        return self.scenes[self.data_list[idx]["scene"]].objects.labels.tolist()

    def note_false_alarm(self, image: str, spot: Spot) -> None:
        """Remember a place in one of our scenes. Other datasets' images are passed over."""
        if not self._revisit or (number := self._scene_numbers.get(image)) is None:
            return
        gaps = np.linalg.norm(self.scenes[number].objects.quads[:, 0] - spot.point, axis=1)
        is_among_objects = (gaps < _UNTRUSTED_LENGTHS * self._lengths[number]).any()
        if not is_among_objects or self._cropper.is_far(spot.scale / self.scales[number]):
            self._hard_negatives.add(number, spot)

    def _check_turns(self, is_oriented: bool) -> None:
        if not (is_oriented or self._cropper.keeps_boxes_upright or "tbox" in self._box_types):
            mend = "use box_type='tbox', or only quarter turns in crop.angles"
            print_log(f"{self.data_root}: its upright labels fit loosely once turned; {mend}", "current", WARNING)

    def _crop_items(self) -> list[dict]:
        self._hard_negatives = HardNegatives()
        self._scene_numbers = {str(scene.image): number for number, scene in enumerate(self.scenes)}
        # By the root, so that a few car parks do not drown out every other kind of place, nor cars the rare classes.
        repeats = [2 + round(np.sqrt(np.bincount(_taught(scene.objects).labels)).sum()) for scene in self.scenes]
        return [{"scene": number} for number, count in enumerate(repeats) for _ in range(count)]

    def _tile_items(self) -> list[dict]:
        self._tilings = [
            Tiling(*scene.size, self._tiling["size"], self._tiling["overlap"], scale=float(scale))
            for scene, scale in zip(self.scenes, self.scales, strict=True)
        ]
        tiles = [
            np.flatnonzero(scene.is_checked_near(tiling.grid.boxes(np.arange(len(tiling.grid))) * tiling.step))
            for scene, tiling in zip(self.scenes, self._tilings, strict=True)
        ]
        self._first_tiles = [numbers[:1].tolist() for numbers in tiles]
        return [{"scene": number, "tile": tile} for number, numbers in enumerate(tiles) for tile in numbers.tolist()]

    def _on_tile(self, scene: int, tile: int) -> tuple[Detections, tuple[int, int]]:
        """The labels that a tile meets, in its own pixels, and its size. Those that it cuts in two are ignored."""
        tiling = self._tilings[scene]
        window, factor = tiling.grid.window(tile), tiling.size / tiling.grid.size
        size = np.maximum(np.round(np.multiply(window[2:], factor)), 1).astype(int)
        objects = self.scenes[scene].objects.moved(1 / tiling.step, np.negative(window[:2])).moved(size / window[2:])
        return self._cropper.visible(objects, size), tuple(size.tolist())

    def _load(self, info: dict) -> dict:
        """The pipeline's first step."""
        load = self._crop if not self.test_mode else self._tile if "tile" in info else self._whole_scene
        return info | load(info)

    def _crop(self, info: dict) -> dict:
        revisited = self._hard_negatives.draw() if np.random.random() < self._revisit else None
        wanted, spot = revisited or (info["scene"], None)
        number = self._rasters.affordable(wanted)
        scene, raster = self.scenes[number], self._rasters[number]
        spot = spot if number == wanted else None
        crop = self._cropper(
            raster, scene.objects, self.scales[number], self._lengths[number], spot, scene.random_point()
        )
        # A revisit reports nothing, or unlabelled objects, which never stop raising alarms, would fill the ring.
        source = None if spot or not self._revisit else (str(scene.image), crop.to_scene)
        return loaded_image(crop.pixels) | {
            "img_path": str(scene.image),
            "objects": crop.objects,
            "is_oriented": scene.oriented,
            "notes": {"crop_zooms": [crop.zoom], "crop_sources": [source]},
        }

    def _tile(self, info: dict) -> dict:
        number, tile = info["scene"], info["tile"]
        tiling = self._tilings[number]
        pixels, valid = tiling.read(self._rasters[number], tile)
        # The metric may run on another rank, so everything that it needs travels with the tiles.
        labels = self.scenes[number] if tile in self._first_tiles[number] else None
        notes = {"scene": number, "tile": tile, "tiling": tiling, "valid": valid, "scene_labels": labels}
        image = loaded_image(tiling.resized(tile, pixels), self._least_side)
        return image | {"notes": {**notes, "classes": self._metainfo["classes"]}}

    def _whole_scene(self, info: dict) -> dict:
        number, size = info["scene"], np.array([info["width"], info["height"]])
        raster = self._rasters[number].reduced(reduction_step(self.scales[number]))
        scaled = np.maximum(np.round(size * self.scales[number]), 1).astype(int)
        pixels = cv2.resize(raster.read_all().pixels, scaled.tolist())
        notes = {"scene_labels": self.scenes[number], "classes": self._metainfo["classes"], "prescaled": scaled / size}
        return loaded_image(pixels) | {"ori_shape": (info["height"], info["width"]), "notes": notes}


def instance_dicts(objects: Detections) -> list[dict]:
    """As MMDetection's datasets list an image's labels."""
    rows = zip(objects.boxes.tolist(), objects.labels.tolist(), objects.ignored.tolist(), strict=True)
    return [{"bbox": box, "bbox_label": label, "ignore_flag": int(ignored)} for box, label, ignored in rows]


def _kept_numbers(count: int, indices: int | Sequence[int] | None) -> np.ndarray:
    numbers = np.arange(count)
    if isinstance(indices, int):
        return numbers[:indices] if indices >= 0 else numbers[indices:]
    return numbers if indices is None else numbers[list(indices)]


def _taught(objects: Detections) -> Detections:
    return objects[~objects.ignored]


def scene_datasets(dataset: Any) -> Iterator[SceneDataset]:
    """The scene datasets inside wrappers such as ``ConcatDataset``."""
    if isinstance(dataset, SceneDataset):
        yield dataset
    for inner in [dataset.dataset] if hasattr(dataset, "dataset") else getattr(dataset, "datasets", ()):
        yield from scene_datasets(inner)
