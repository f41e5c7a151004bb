"""Tags to ground, against a simulated camera and plain trigonometry."""

import cv2
import numpy as np
import pytest
from PIL import Image
from PIL.ExifTags import Base

from mmaerial.geo.camera_tags import read_photo_tags
from mmaerial.geo.cameras import PhotoPlacement
from tools.benchmarks.simulation import Ground, Shot, save_tagged

PHOTO = np.zeros((48, 64, 3), np.uint8)
PIXELS = np.array([[0.0, 0], [64, 0], [50, 40], [32, 24]])
SHOT = Shot(30, -20, 80, yaw=70, tilt=25, size=(64, 48))
GROUND = Ground(PHOTO, 1.0, origin=(-70.6, -33.4))
FILM = {Base.FocalLengthIn35mmFilm: 24}
DJI = {"RelativeAltitude": "+80.00", "GimbalYawDegree": "+70.0", "GimbalPitchDegree": "-65.0"}
NED = "<drone:Roll>0</drone:Roll><drone:Pitch>-65</drone:Pitch><drone:Yaw>70</drone:Yaw>"
FOCAL_PIXELS = 24 / np.hypot(36, 24) * 5000  # on a sensor of 4000 by 3000


def tagged(folder, xmp=DJI, exif=FILM, photo=PHOTO, size=(64, 48), position=None):
    position = position or GROUND.projection(SHOT.east, SHOT.north, inverse=True)
    return read_photo_tags(save_tagged(folder / "a.jpg", photo, position, exif, xmp), size)


def assert_placed(tags, pixels=PIXELS):
    placement = PhotoPlacement(tags.camera, tags.plane)
    true = cv2.perspectiveTransform(PIXELS[None], np.linalg.inv(SHOT.projection()))[0]
    assert np.column_stack(GROUND.projection(*placement.to_degrees(pixels).T)) == pytest.approx(true, abs=0.02)
    assert placement.to_pixels(true, GROUND.projection.crs) == pytest.approx(pixels, abs=0.02)


@pytest.mark.parametrize(
    "xmp",
    [
        DJI,
        {"AboveGroundAltitude": "8000/100", "CameraYawDegree": 70, "CameraPitchDegree": -65, "Yaw": 70, "Pitch": 25},
        {"AboveGroundAltitude": 80, "Yaw": 70, "Pitch": 25, "Roll": 0},
        {"RelativeAltitude": 80, "VehicleOrientationNED": NED.replace("70", "5"), "CameraOrientationNED": NED},
        {**DJI, "GimbalYawDegree": -110, "GimbalPitchDegree": -115, "GimbalRollDegree": 180},
    ],
    ids=["DJI", "Parrot", "senseFly and Autel", "Skydio", "the same turn by other angles"],
)
def test_each_makers_tags_place_a_tilted_photo(tmp_path, xmp):
    assert_placed(tagged(tmp_path, xmp))


@pytest.mark.parametrize(
    ("exif", "xmp"),
    [
        ({}, {"CalibratedFocalLength": FOCAL_PIXELS, "CalibratedOpticalCenterX": 2000}),
        ({Base.FocalLength: 5.0, Base.FocalPlaneXResolution: FOCAL_PIXELS / 5 * 25.4, Base.ExifImageWidth: 4000}, {}),
        ({**FILM, Base.FocalLength: 5.0, Base.FocalPlaneXResolution: 14090.0, Base.ExifImageWidth: 64}, {}),
    ],
    ids=["calibrated", "focal plane", "width rewritten"],
)
def test_the_focal_length_survives_resizing(tmp_path, exif, xmp):
    assert_placed(tagged(tmp_path, DJI | xmp, {Base.ExifImageHeight: 48, **exif}))


@pytest.mark.parametrize("orientation", range(2, 9))
def test_a_photo_is_placed_as_a_viewer_shows_it(tmp_path, orientation):
    from PIL import ImageOps

    numbered = Image.fromarray(np.arange(64 * 48, dtype=np.int32).reshape(48, 64))
    numbered.getexif()[Base.Orientation] = orientation
    shown = np.array(ImageOps.exif_transpose(numbered))
    stored = np.stack([shown % 64, shown // 64], -1) + 0.5
    tags = tagged(tmp_path, exif={**FILM, Base.Orientation: orientation}, size=shown.shape[::-1])
    upright = tagged(tmp_path).camera
    assert tags.camera.to_ground(np.array([5.5, 9.5])) == pytest.approx(upright.to_ground(stored[9, 5]))


@pytest.mark.parametrize(
    ("changes", "lacks"),
    [
        ({"xmp": {}}, "no gimbal angles"),
        ({"xmp": DJI | {"GimbalPitchDegree": "nan"}}, "no gimbal angles"),
        ({"xmp": DJI | {"GimbalPitchDegree": "<"}}, "no gimbal angles"),
        ({"exif": {Base.FocalLengthIn35mmFilm: 0}}, "no focal length"),
        ({"position": (0.0, 0.0)}, "no position"),
        ({"position": (10.0, 95.0)}, "no position"),
        ({"xmp": DJI | {"RelativeAltitude": "-12.5"}}, "no height"),
        ({"xmp": DJI | {"RelativeAltitude": "1/0"}}, "no height"),
        ({"xmp": DJI | {"GimbalPitchDegree": -15}}, "horizon"),
    ],
)
def test_what_is_lacking_is_named(tmp_path, changes, lacks):
    tags = tagged(tmp_path, **changes)
    assert lacks in tags.lacks and not tags.has_height


def test_entities_in_xmp_are_not_expanded(tmp_path):
    packet = b'<!DOCTYPE x [<!ENTITY a "-90">]><xmpmeta GimbalYawDegree="0" GimbalPitchDegree="&a;"/>'
    Image.fromarray(PHOTO).save(tmp_path / "a.jpg", xmp=packet)
    assert read_photo_tags(tmp_path / "a.jpg", (64, 48)) == read_photo_tags(tmp_path / "missing.jpg", (64, 48))
