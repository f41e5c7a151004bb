"""Where a job's results go. All of it is checked before the work starts."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from mmaerial.formats import geopackage, shapefile
from mmaerial.formats.writing import FOLDER_FORMATS, MAP_WRITERS, check_suffix
from mmaerial.rasters import Location, Url, files_of
from mmaerial.utils.atomic_writes import check_outputs, short_stem
from mmaerial.utils.errors import InputError
from mmaerial.utils.own_outputs import IMAGE_FOLDER_FORMATS


@dataclass(frozen=True)
class Outputs:
    results: Path
    preview: Path | None = None
    report: Path | None = None

    def __post_init__(self) -> None:
        check_suffix(self.results)
        if self.preview and self.preview.suffix.lower() not in (".jpg", ".jpeg", ".png"):
            raise InputError(f"{self.preview}: a preview must end in .jpg or .png")
        if self.report and self.report.suffix.lower() not in (".html", ".htm"):
            raise InputError(f"{self.report}: a report must end in .html")

    @property
    def format(self) -> str:
        return self.results.suffix.lower()

    @property
    def is_map(self) -> bool:
        return self.format in MAP_WRITERS

    @property
    def zone_table(self) -> Path:
        return self._beside("zones")

    @property
    def unplaced(self) -> Path:
        """Boxes in pixels, of images that have no place on the map."""
        return self._beside("unplaced")

    @property
    def uncounted(self) -> Path:
        """The images that are in no count, and why."""
        return self._beside("uncounted")

    @property
    def work_folder(self) -> Path:
        return self.results.with_name(f".{short_stem(self.results.name)}.partial")

    @property
    def companions(self) -> list[Path]:
        return shapefile.companions(self.results) if self.format == ".shp" else []

    def files(self, *, with_zones: bool) -> list[Path]:
        """All but the previews."""
        optional = [self.zone_table if with_zones else None, self.report]
        return [self.results, *self.companions, self.unplaced, self.uncounted, *filter(None, optional)]

    def previews(self, images: Sequence[Location]) -> dict[Location, Path]:
        """With several images, their numbers and names are added to the preview's."""
        if self.preview is None or len(images) == 1:
            return {images[0]: self.preview} if self.preview else {}
        stems = (short_stem(f"{self.preview.stem}_{number}_{image.stem}") for number, image in enumerate(images, 1))
        return dict(zip(images, map(self.preview.with_stem, stems), strict=True))

    def check(self, images: Sequence[Location], model_files: Iterable[Path], zone_files: Sequence[Path]) -> None:
        paths = [*self.files(with_zones=bool(zone_files)), *self.previews(images).values()]
        if self.preview and len(images) > 1:
            paths.append(self.preview)  # were it among the images, it would be a picture of one of them
        # A GeoPackage keeps its other layers, so the zones may be among them.
        inputs = [*model_files, *(() if self.format == ".gpkg" and self._is_among(zone_files) else zone_files)]
        check_outputs(paths, [*inputs, *(file for image in images for file in files_of(image))])

        for path in filter(Path.exists, paths):
            if path.is_dir() != (path == self.results and self.format in FOLDER_FORMATS):
                raise InputError(
                    f"{path}: cannot be written, as a {'folder' if path.is_dir() else 'file'} has that name"
                )
        if self.format == ".gpkg":
            geopackage.check(self.results)
        if self.format in IMAGE_FOLDER_FORMATS and (urls := [image for image in images if isinstance(image, Url)]):
            raise InputError(f"{self.results}: would hold a copy of {urls[0]}; download the image first")

    def _is_among(self, files: Sequence[Path]) -> bool:
        return os.path.realpath(self.results) in map(os.path.realpath, files)

    def _beside(self, name: str) -> Path:
        return self.results.with_name(f"{short_stem(self.results.stem)}_{name}.csv")
