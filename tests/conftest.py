import os

os.environ.setdefault("OMP_NUM_THREADS", "1")  # test processes run side by side

import pytest

from mmaerial.cli import main
from mmaerial.visualization.demo import draw_demo_scene
from tests.helpers import BlobDetector


@pytest.fixture
def cli(capfd, tmp_path, monkeypatch):
    """Runs the command in an empty folder, and returns its status, output and error output."""
    monkeypatch.chdir(tmp_path)

    def call(*arguments):
        capfd.readouterr()
        status = main([str(argument) for argument in arguments])
        return status, *capfd.readouterr()

    return call


@pytest.fixture(scope="session")
def car_parks():
    """A drawn scene in which the bundled model finds the cars, and those cars."""
    return draw_demo_scene(2, 2)


@pytest.fixture(scope="module")
def plot(car_parks):
    """A corner of that scene, and the cars that lie wholly in it."""
    picture, cars = car_parks
    return picture[:540, :640], cars[(cars.boxes[:, 2:] < (640, 540)).all(1)]


@pytest.fixture
def blobs(monkeypatch):
    """Makes the command find bright blobs, exactly and at once, in place of vehicles."""
    model = BlobDetector(terms="free for blobs")
    monkeypatch.setattr("mmaerial.workflows.detect.job.load_model", lambda *_: model)
    return model
