import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import rasterio

from mmaerial.scenes.tile_detector import ModelSpec
from tests.helpers import ROOT, read_csv, write_raster
from tests.workflows.detect import sites

SIDE = 80  # cars


@pytest.fixture
def address(tmp_path):
    """Of a COG whose every block weighs the same, on a server that logs what it sends."""
    place = rasterio.Affine(sites.PIXEL, 0, sites.WEST, 0, -sites.PIXEL, sites.NORTH)
    picture = np.tile(sites.lot(1, 1)[..., 0], (SIDE, SIDE))
    options = {"driver": "COG", "blocksize": 256, "compress": "none", "overview_resampling": "nearest", "nodata": 0}
    write_raster(tmp_path / "lot.tif", picture, crs=sites.CRS, transform=place, **options)
    command = [sys.executable, ROOT / "tests/rasters/server.py", tmp_path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        yield f"http://127.0.0.1:{int(server.stdout.readline())}/lot.tif"
        server.terminate()


def test_a_zone_of_a_hundredth_fetches_under_a_twentieth(cli, blobs, address):
    blobs.spec = ModelSpec(("car",), object_length=36, object_metres=4.5)
    sites.zones([sites.cells(39, 39, SIDE // 10, SIDE // 10)]).to_file("z.gpkg")  # where four tiles meet
    status, out, error = cli("detect", f"{address}?token=secret", "--zones", "z.gpkg", "--report", "a.html")
    assert status == 0 and "car: 64\n" in out
    sent = sum(json.loads(line)["bytes"] for line in Path("requests.log").read_text().splitlines())
    assert sent < 0.05 * Path("lot.tif").stat().st_size

    remote = read_csv("lot_detections.csv")
    assert "secret" not in out + error + Path("a.html").read_text()
    cli("detect", "lot.tif", "--zones", "z.gpkg")
    assert remote == [{**row, "image": address} for row in read_csv("lot_detections.csv")]
