import base64
from pathlib import Path

import cv2
import numpy as np
import pytest

from tests.workflows.detect.browser import CHROMIUM, browser
from tests.workflows.detect.sites import cells, photo, sheet, zones

pytestmark = [pytest.mark.usefixtures("blobs"), pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")]

MARKUP = '</script><img src=x onerror="document.title=1">&amp; $title <!--'
CELLS = "[...document.querySelectorAll('#counts tr')].map((row) => [...row.cells].map((c) => c.textContent.trim()))"
DRAWN = """new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))
    .then(() => document.querySelector("canvas").toDataURL())"""


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    with browser(tmp_path_factory.mktemp("profile")) as page:
        yield page


def middle_of(page, selector):
    return np.array(page.value(f"""{{
        const element = document.querySelector({selector!r});
        element.scrollIntoView({{block: "nearest"}});
        const {{x, y, width, height}} = element.getBoundingClientRect();
        [x + width / 2, y + height / 2];
    }}"""))  # fmt: skip


def cars_on_screen(page):
    """The centres of the white cars in the imagery, and of the green outlines, from the canvas's middle."""
    png = base64.b64decode(page.value(DRAWN).partition(",")[2])
    blue, green, red = cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_COLOR).transpose(2, 0, 1).astype(int)

    def centres(mask):
        left, top, width, height, _ = cv2.connectedComponentsWithStats(mask.astype(np.uint8))[2][1:].T
        is_car = (height > 12) & (width > 2 * height) & (width < 2.6 * height)
        return np.column_stack([left + width / 2, top + height / 2])[is_car] - np.divide(mask.shape[::-1], 2)

    return centres(np.minimum(blue, red) > 200), centres((green - red > 60) & (green - blue > 30))


def apart(points, others):
    return np.linalg.norm(points[:, None] - others, axis=-1).min(1).max()


def test_the_report_shows_the_survey_and_pans_and_zooms_with_no_network(cli, page):
    sheet(Path("in/2024-05-01/a.tif"), 4, 4)
    sheet(Path("in/2024-06-01/a.tif"), 5), sheet(Path("in/2024-06-01/b.tif"), 5, first_column=3)
    Path("in/<b>junk.tif").write_text("no image")
    zones([cells(0, 0, 8, 4), cells(50, 0, 1, 1)], name=[MARKUP, "far"], capacity=[40, 5]).to_file("z.gpkg")
    cli("detect", "in", "--zones", "z.gpkg", "--report", "site.html")
    page.open(Path("site.html"))

    rows = page.value(CELLS)
    assert rows[:4] == [
        ["zone", "date", "car", "total", "seen", "capacity", "occupancy"],
        [MARKUP, "2024-05-01", "16", "16", "50%", "40", ""],
        [MARKUP, "2024-06-01", "32", "32", "100%", "40", "80%"],
        ["far", "2024-05-01", "", "no count", "0%", "5", ""],
    ]
    assert "in/<b>junk.tif" in page.value("document.body.innerText") and not page.value("document.images.length")
    early, late = page.value(
        "[...document.querySelector('svg').querySelectorAll('rect')].map((r) => r.getBBox().width)"
    )
    assert late == pytest.approx(2 * early)

    row = middle_of(page, "#counts tbody tr:nth-child(2)")
    page.drag(row, row)
    page.value("Promise.all(sheet.mosaics.map(({image}) => image.decode()))")
    cars, outlines = cars_on_screen(page)
    assert len(outlines) == 32 and len(cars) >= 28 and apart(cars, outlines) < 2  # the zone's name covers a few

    middle = middle_of(page, "canvas")
    page.drag(middle, middle + np.array([20, -30]))
    assert apart(cars_on_screen(page)[1], outlines + np.array([20, -30])) < 2
    page.mouse("Wheel", *(middle + np.array([20, -30])), deltaX=0, deltaY=300)
    cars, smaller = cars_on_screen(page)
    assert len(smaller) == 32 and apart(smaller, outlines / 2 + [20, -30]) < 2 and apart(cars, smaller) < 2

    assert not page.seen("Runtime.exceptionThrown") and not page.seen("Log.entryAdded")
    addresses = [event["request"]["url"] for event in page.seen("Network.requestWillBeSent")]
    assert [address for address in addresses if not address.startswith("data:")] == [
        Path("site.html").absolute().as_uri()
    ]


def test_a_photo_with_no_place_is_its_own_map(cli, page):
    assert cli("detect", photo(Path("a.jpg"), 4, 3), "--report", "a.html")[0] == 0
    page.open(Path("a.html"))
    cars, outlines = cars_on_screen(page)
    assert len(cars) == len(outlines) == 12 and apart(cars, outlines) < 2
