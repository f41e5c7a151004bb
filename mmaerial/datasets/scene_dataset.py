"""The one dataset, behind which every label format stands."""

from collections.abc import Iterator, Mapping, Sequence
from logging import WARNING
from typing import Any

import numpy as np
from mmengine.dataset import BaseDataset
from mmengine.logging import print_log

from mmaerial.datasets.hard_negatives import HardNegatives
from mmaerial.datasets.pixel_pipeline import PixelPipeline
from mmaerial.datasets.scene_cache import SceneCache
from mmaerial.formats import read_labels
from mmaerial.rasters import image_size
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
    ) -> None:
        self._source = {"format": format, "split": split, **(options or {})}
        self._rename, self._partial, self.bands = rename, partial, bands
        self._cropper = Cropper(**(crop or {}))
        self._tiling = {**DEFAULT_TILING, **(tiling or {})}
        self._scale, self._object_length, self._revisit = scale, object_length, revisit
        self._cache_bytes = 0 if test_mode else cache_gb * 2**30
        super().__init__(
            metainfo=metainfo, data_root=data_root, serialize_data=False, test_mode=test_mode, lazy_init=True
        )
        self.pipeline = PixelPipeline(pipeline, self._tiling["size"] if test_mode else 0)
        if not lazy_init:
            self.full_init()

    def load_data_list(self) -> list[dict]:
        labels = read_labels(self.data_root, **self._source)
        present = labels.at_hand()
        if absent := len(labels.scenes) - len(present.scenes):
            print_log(f"{self.data_root}: {absent} labelled images are missing, and left out", "current", WARNING)
        all_needed = not (self.test_mode or self._partial)
        labels = present.with_classes(self._metainfo.get("classes"), self._rename, all_needed=all_needed)
        self._metainfo["classes"] = labels.classes
        self.scenes = labels.scenes
        if not self.scenes or not (any(len(scene.objects) for scene in self.scenes) or not all_needed):
            raise InputError(f"{self.data_root}: split {self._source['split']!r} has no labelled images")

        self._rasters = SceneCache([scene.image for scene in self.scenes], self.bands, self._cache_bytes)
        self._lengths = labels.usual_lengths()
        self.scales = labels.scales(self._scale, self._object_length)
        return self._tile_items() if self.test_mode else self._crop_items()

    def prepare_data(self, idx: int) -> dict | None:
        item = self.data_list[idx]
        return self._tile(item["scene"], item["tile"]) if self.test_mode else self._crop(item["scene"])

    def note_false_alarm(self, image: str, spot: Spot) -> None:
        """Remember a place in one of our scenes. Other datasets' images are passed over."""
        if not self._revisit or (number := self._scene_numbers.get(image)) is None:
            return
        gaps = np.linalg.norm(self.scenes[number].objects.quads[:, 0] - spot.point, axis=1)
        is_among_objects = (gaps < _UNTRUSTED_LENGTHS * self._lengths[number]).any()
        if not is_among_objects or self._cropper.is_far(spot.scale / self.scales[number]):
            self._hard_negatives.add(number, spot)

    def _crop_items(self) -> list[dict]:
        self._hard_negatives = HardNegatives()
        self._scene_numbers = {str(scene.image): number for number, scene in enumerate(self.scenes)}
        # By the root, so that a few car parks do not drown out every other kind of place, nor cars the rare classes.
        repeats = [2 + round(np.sqrt(np.bincount(_taught(scene.objects).labels)).sum()) for scene in self.scenes]
        return [{"scene": number} for number, count in enumerate(repeats) for _ in range(count)]

    def _tile_items(self) -> list[dict]:
        self._tilings = [
            Tiling(*image_size(scene.image), self._tiling["size"], self._tiling["overlap"], scale=float(scale))
            for scene, scale in zip(self.scenes, self.scales, strict=True)
        ]
        return [
            {"scene": number, "tile": tile}
            for number, tiling in enumerate(self._tilings)
            for tile in range(len(tiling.grid))
        ]

    def _crop(self, number: int) -> dict | None:
        revisited = self._hard_negatives.draw() if np.random.random() < self._revisit else None
        wanted, spot = revisited or (number, None)
        number = self._rasters.affordable(wanted)
        scene = self.scenes[number]
        spot = spot if number == wanted else None
        crop = self._cropper(self._rasters[number], scene.objects, self.scales[number], self._lengths[number], spot)
        packed = self.pipeline(crop.pixels, crop.objects, img_path=str(scene.image), is_oriented=scene.oriented)
        if packed is not None:
            packed["data_samples"].set_field([crop.zoom], "crop_zooms", field_type="metainfo")
        if packed is not None and self._revisit:
            # A revisit reports nothing, or unlabelled objects, which never stop raising alarms, would fill the ring.
            sources = [None if spot else (str(scene.image), crop.to_scene)]
            packed["data_samples"].set_field(sources, "crop_sources", field_type="metainfo")
        return packed

    def _tile(self, number: int, tile: int) -> dict | None:
        scene, tiling = self.scenes[number], self._tilings[number]
        pixels, valid = tiling.read(self._rasters[number], tile)
        packed = self.pipeline(tiling.resized(tile, pixels), img_path=str(scene.image), img_id=number)
        if packed is not None:
            # The metric may run on another rank, so everything that it needs travels with the tiles.
            place = {"scene": number, "tile": tile, "tiling": tiling, "valid": valid}
            packed["data_samples"].set_metainfo({**place, "scene_labels": scene if tile == 0 else None})
        return packed


def _taught(objects: Detections) -> Detections:
    return objects[~objects.ignored]


def scene_datasets(dataset: Any) -> Iterator[SceneDataset]:
    """The scene datasets inside wrappers such as ``ConcatDataset``."""
    if isinstance(dataset, SceneDataset):
        yield dataset
    for inner in [dataset.dataset] if hasattr(dataset, "dataset") else getattr(dataset, "datasets", ()):
        yield from scene_datasets(inner)
