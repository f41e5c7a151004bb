import json
import os
import pickle
import subprocess
import sys
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from mmaerial import InputError
from mmaerial.rasters import find_images, identity_of, location_of, open_raster, pixel_count
from mmaerial.rasters.raster import Window
from tests.helpers import UTM, write_raster
from tests.rasters.helpers import RGB, all_of, difference, whole, write_vrt


class Server:
    def __init__(self, folder, port):
        self.folder, self.host = folder, f"127.0.0.1:{port}"
        self.url, self.log = f"http://{self.host}", folder / "requests.log"

    @property
    def requests(self):
        return [json.loads(line) for line in self.log.read_text().splitlines()]


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    noise = np.random.default_rng(0).integers(1, 256, (2560, 2560), np.uint8)
    options = {"driver": "COG", "blocksize": 128, "compress": "none", "overview_resampling": "nearest", **UTM}
    write_raster(folder / "8.tif", noise, **options)
    write_raster(folder / "16.tif", noise.astype("uint16") * 8, **options)
    command = [sys.executable, Path(__file__).with_name("server.py"), folder]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        yield Server(folder, int(process.stdout.readline()))
        process.terminate()


@pytest.fixture
def server(running, monkeypatch, tmp_path):
    """With S3, and the address at which a cloud machine asks for credentials, both pointed at it."""
    for name in [
        name for name in os.environ if name.startswith(("AWS_", "CPL_AWS")) or name.lower().endswith("_proxy")
    ]:
        monkeypatch.delenv(name)
    settings = {
        "AWS_S3_ENDPOINT": running.host,
        "AWS_HTTPS": "NO",
        "AWS_VIRTUAL_HOSTING": "FALSE",
        "HOME": str(tmp_path),
    }
    settings |= {"CPL_AWS_EC2_API_ROOT_URL": f"{running.url}/metadata", "AWS_EC2_METADATA_DISABLED": "true"}
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    running.log.write_text("")
    return running


@pytest.mark.parametrize("name", ["8.tif", "16.tif"])
@pytest.mark.parametrize("scheme", ["http", "s3"])
def test_a_hundredth_of_a_cog_costs_under_a_twentieth_of_its_bytes(server, scheme, name):
    [url] = find_images([f"{server.url if scheme == 'http' else 's3:/'}/bucket/{name}"]).images
    window, local = Window(1000, 1200, 256, 256), open_raster(server.folder / name)
    assert identity_of(url) and pixel_count(url) == 2560**2
    raster = open_raster(url)
    assert difference(raster.read(window).pixels, local.read(window).pixels).max() <= 1
    assert raster.georeference == local.georeference
    assert {request["path"] for request in server.requests} == {f"/bucket/{name}"}
    assert sum(request["bytes"] for request in server.requests) < 0.05 * (server.folder / name).stat().st_size


def test_s3_requests_are_signed_only_where_there_are_keys(server, monkeypatch):
    open_raster("s3://bucket/8.tif")
    assert {request["login"] for request in server.requests} == {None}
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "dummy")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "dummy")
    open_raster("s3://bucket/8.tif")
    assert server.requests[-1]["login"].startswith("AWS4-HMAC-SHA256 Credential=dummy/")


@pytest.mark.parametrize(
    ("start", "name"), [*product(["{url}", "s3://bucket"], ["a photo.jpg", "photo.tif"]), ("{url}/no-ranges", "a.jpg")]
)
def test_a_photo_on_a_server_is_read_as_on_disk(server, start, name):
    tags = Image.Exif()
    tags[274] = 6
    Image.fromarray(RGB).save(server.folder / name, exif=tags)
    url = location_of(f"{start.format(url=server.url)}/{name}")
    assert pixel_count(url) == 300 * 520
    assert difference(whole(url).pixels, whole(server.folder / name).pixels).max() == 0


@pytest.mark.parametrize("start", ["{url}", "s3://bucket"])
def test_a_file_that_changes_is_seen_to(server, start):
    url, seen = location_of(f"{start.format(url=server.url)}/changing.tif"), set()
    for pixels in (RGB, RGB // 2):
        write_raster(server.folder / "changing.tif", pixels, driver="COG", **UTM)
        seen |= {identity_of(url), identity_of(url)}
        assert (whole(url).pixels == pixels).all()
    assert len(seen) == 2


@pytest.mark.parametrize("name", ["gone.tif", "gone.jpg", "cut.tif", "cut.jpg"])
def test_a_failure_names_the_url_without_its_secrets(server, capfd, name):
    Image.fromarray(RGB).save(server.folder / "cut.jpg")
    os.truncate(server.folder / "cut.jpg", 9000)
    os.truncate(write_raster(server.folder / "cut.tif", RGB, driver="COG", **UTM), 90_000)
    with pytest.raises(InputError, match=f"^{server.url}/{name}: ") as caught:
        whole(f"http://me:secret@{server.host}/{name}?signature=secret")
    assert "secret" not in str(caught.value) and capfd.readouterr().err == ""
    assert server.requests[0]["path"] == f"/{name}?signature=secret" and server.requests[0]["login"]


def test_urls_are_values_with_names():
    url = location_of("https://me:secret@example.org/flights/a%20b.tif?signature=secret")
    assert (str(url), url.stem, url.suffix) == ("https://example.org/flights/a%20b.tif", "a b", ".tif")
    assert pickle.loads(pickle.dumps(url)) == url == location_of(Path(url.address))
    with pytest.raises(InputError, match="only http"):
        location_of("ftp://example.org/a.tif")


def web_service(url):
    window = (
        "<UpperLeftX>0</UpperLeftX><UpperLeftY>9</UpperLeftY><LowerRightX>9</LowerRightX><LowerRightY>0</LowerRightY>"
    )
    service = f'<Service name="WMS"><ServerUrl>{url}/wms?</ServerUrl><Layers>a</Layers></Service>'
    return f"<GDAL_WMS>{service}<DataWindow>{window}<SizeX>60</SizeX><SizeY>40</SizeY></DataWindow></GDAL_WMS>"


@pytest.mark.parametrize(
    "way", ["vsicurl", "http", "s3", "nested", "service", "service as a part", "overview", "notes"]
)
def test_a_local_file_fetches_nothing(server, tmp_path, way):
    remote = {"http": f"{server.url}/8.tif", "s3": "/vsis3/bucket/8.tif"}.get(way, f"/vsicurl/{server.url}/8.tif")
    image = write_vrt(tmp_path / "a.vrt", remote)
    if way == "nested":
        image = write_vrt(tmp_path / "b.vrt", "a.vrt")
    elif way.startswith("service"):
        (tmp_path / "service.tif").write_text(web_service(server.url))
        image = tmp_path / "service.tif" if way == "service" else write_vrt(image, "service.tif")
    elif way == "overview":
        (tmp_path / "a.tif.ovr").write_text(web_service(server.url))
        image = write_raster(tmp_path / "a.tif", RGB)
    elif way == "notes":
        item = f'<Metadata domain="OVERVIEWS"><MDI key="OVERVIEW_FILE">{server.url}/8.tif</MDI></Metadata>'
        image = write_raster(tmp_path / "a.tif", RGB)
        (tmp_path / "a.tif.aux.xml").write_text(f"<PAMDataset>{item}</PAMDataset>")
    assert identity_of(image) and find_images([tmp_path])
    with pytest.raises(InputError, match=image.name):
        all_of(open_raster(image).reduced(2))
    assert server.requests == []


@pytest.mark.parametrize("name", ["a.vrt", "a.jpg"])
def test_a_remote_file_leads_to_no_other(server, name):
    write_vrt(server.folder / name, f"{server.url}/8.tif")
    with pytest.raises(InputError):
        whole(f"{server.url}/{name}")
    assert {request["path"] for request in server.requests} == {f"/{name}"}
