"""The same cars after GDAL has warped the image, as `ogrinfo` reads them (needs GDAL's programs)"""

import re
from argparse import Namespace
from pathlib import Path

import geopandas
import numpy as np

from tools.benchmarks.measure import MMAERIAL, header, row, run_process

_SYSTEMS = {"EPSG:26913": "metres, the source", "EPSG:4326": "degrees", "EPSG:2232": "feet"}


def run(options: Namespace, scratch: Path) -> None:
    source, reference = options.data / "formats/geotiff/cog_rgb.tif", None
    header("Image CRS", "Output", "CRS in ogrinfo", "Count in ogrinfo", "Count printed", "Largest shift, m")
    for crs, units in _SYSTEMS.items():
        image = source if reference is None else scratch / "warped.tif"
        if image != source:
            run_process("gdalwarp", "-overwrite", "-t_srs", crs, "-r", "cubic", "-dstalpha", source, image)
        for out in (scratch / "out.gpkg", scratch / "out.geojson"):
            printed = run_process(MMAERIAL, "detect", image, "--out", out).vehicles
            summary = "\n".join(run_process("ogrinfo", "-so", "-al", out).lines)
            centres = geopandas.read_file(out).to_crs("EPSG:26913").centroid.get_coordinates().to_numpy()
            reference = centres if reference is None else reference
            distances = np.linalg.norm(reference[:, None] - centres, axis=-1)
            shift = float(max(distances.min(0).max(), distances.min(1).max()).round(2))
            code, count = (
                re.findall(r'ID\["EPSG",(\d+)\]', summary)[-1],
                re.findall(r"Feature Count: (\d+)", summary)[0],
            )
            row(f"{crs} ({units})", out.suffix, f"EPSG:{code}", count, printed, shift)
