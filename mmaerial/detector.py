"""The Python interface to detection."""

from dataclasses import replace
from typing import Unpack

from mmaerial.inference.scene_detector import SceneDetector, open_scene
from mmaerial.inference.settings import SettingNames, Settings
from mmaerial.predictors.catalogue import ModelFiles, PathLike, find_model
from mmaerial.predictors.exported import ExportedDetector
from mmaerial.rasters import Source
from mmaerial.scenes.detections import Detections
from mmaerial.scenes.tile_detector import TileDetector
from mmaerial.utils.errors import UncountableError
from mmaerial.utils.training_stack import using_stack


class Detector:
    """Finds objects in images of any size.

    Args:
        model: a config or its name, a work folder, an exported model, or any :class:`TileDetector`.
            By default, the bundled Kestrel.
        weights: the checkpoint for a config.
        device: where the model runs, such as ``'cpu'`` or ``'cuda'``.
        **settings: the fields of :class:`Settings`.

    Raises:
        InputError: here and in :meth:`detect`, for any file or setting that cannot be used.
    """

    def __init__(
        self,
        model: PathLike | TileDetector | None = None,
        weights: PathLike | None = None,
        *,
        device: str | None = None,
        **settings: Unpack[SettingNames],
    ) -> None:
        self.settings = Settings(**settings)
        self.model = model if callable(model) else load_model(find_model(model, weights), device, self.settings.tile)
        self.classes = self.model.spec.classes
        SceneDetector(self.model, self.settings)  # refuses settings that do not suit the model, before any image

    def detect(self, source: Source, **settings: Unpack[SettingNames]) -> Detections:
        """Detect in an image file, or an ``(H, W, 3)`` RGB array. ``settings`` apply to this call alone.

        Raises:
            UncountableError: for imagery that has no count, so that an empty result always means an empty scene.
        """
        steps = SceneDetector(self.model, replace(self.settings, **settings))
        raster = open_scene(source, steps.settings)
        scene = steps.plan(raster)
        if scene.uncountable:
            raise UncountableError(scene.uncountable)
        return steps.merge(scene, steps.search(raster, scene))


def load_model(files: ModelFiles, device: str | None, tile: int | None) -> TileDetector:
    if files.config is None:
        return ExportedDetector(files.weights, device)
    with using_stack(files.config):
        from mmaerial.predictors.torch_detector import TorchDetector

        return TorchDetector(files.config, files.weights, device, tile)
