import csv
import os
import re
import signal
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest

from mmaerial.workflows.detect.journal import Journal
from mmaerial.workflows.detect.progress import Progress
from tests.helpers import ROOT, UTM, read_csv, save, write_raster
from tests.workflows.detect.sites import photo
from tools.benchmarks.simulation import Ground, lawnmower

COMMAND = ("detect", "in", "--tile", "192", "--out", "out.csv")
KILLED_AT_ROW = """
import os, signal, sys
from mmaerial.cli import main
from mmaerial.workflows.detect.journal import Journal
add_row, rows = Journal.add_row, []
def add_row_then_die(*arguments):
    add_row(*arguments)
    rows.append(1)
    if len(rows) == {rows}:
        os.kill(os.getpid(), {signal})
Journal.add_row = add_row_then_die
sys.exit(main(sys.argv[1:]))
"""
KILLED_BY_AN_IMAGE = """
import os, signal, sys
from mmaerial.cli import main
from mmaerial.workflows.detect import job, searching
from tests.helpers import BlobDetector
job.load_model, open_scene = lambda *_: BlobDetector(), searching.open_scene
def open_or_die(image, settings):
    raster = open_scene(image, settings)
    if image.stem == "{name}":
        raster.nbytes, raster.read = 10**10, lambda window: os.kill(os.getpid(), signal.SIGKILL)
    return raster
searching.open_scene = open_or_die
sys.exit(main(sys.argv[1:]))
"""
SCHEDULER_WITHOUT_MMAERIAL = """
import asyncio, sys
sys.modules["mmaerial"] = None
from distributed import Scheduler
async def serve():
    async with Scheduler(host="127.0.0.1", port=0, dashboard=False, dashboard_address="127.0.0.1:0") as scheduler:
        print(scheduler.address, flush=True)
        await scheduler.finished()
asyncio.run(serve())
"""


@pytest.fixture
def reference(cli, tmp_path, car_parks):
    save(tmp_path / "in/a.jpg", car_parks[0][:540])
    write_raster(tmp_path / "in/b.tif", np.tile(car_parks[0], (2, 2, 1)), tiled=True, **UTM)
    assert cli(*COMMAND)[0] == 0
    result = Path("out.csv").read_text()
    os.remove("out.csv")
    return result


def stop_midway(how=signal.SIGKILL, command=COMMAND, rows=9):
    program = KILLED_AT_ROW.format(signal=int(how), rows=rows)
    done = subprocess.run([sys.executable, "-c", program, *command], capture_output=True)
    assert done.returncode != 0 and b"Traceback" not in done.stderr
    assert not Path("out.csv").exists()


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_run_resumes_to_the_same_result(cli, reference, how):
    stop_midway(how)
    status, _, error = cli(*COMMAND)
    assert status == 0 and "Resuming: 9 rows" in error
    assert Path("out.csv").read_text() == reference
    assert sorted(os.listdir()) == ["in", "out.csv"]


def test_an_image_that_kills_two_runs_is_passed_over_once(cli, blobs):
    photo(Path("in/a.png"), 1), photo(Path("in/b.png"), 2), photo(Path("in/c.png"), 3)
    command = [sys.executable, "-c", KILLED_BY_AN_IMAGE.format(name="b"), *COMMAND]
    runs = [subprocess.run(command, capture_output=True, env={**os.environ, "PYTHONPATH": ROOT}) for _ in range(3)]
    assert [run.returncode for run in runs] == [-signal.SIGKILL, -signal.SIGKILL, 1]
    assert b"car: 16" in runs[-1].stdout and b"in/b.png: was passed over" in runs[-1].stderr
    assert [row["image"] for row in read_csv("out_uncounted.csv")] == ["in/b.png"]
    assert "car: 24" in cli(*COMMAND)[1]


def test_an_image_that_gets_further_in_each_killed_run_is_not_passed_over(cli, reference):
    stop_midway(), stop_midway(rows=2)
    assert cli(*COMMAND)[0] == 0 and Path("out.csv").read_text() == reference


def test_changed_settings_reuse_nothing(cli, reference):
    stop_midway()
    assert "Resuming" not in cli(*COMMAND, "--overlap", "48")[2]


def test_a_changed_image_is_searched_again_even_with_its_old_size_and_date(cli, reference, tmp_path):
    stop_midway()
    before = os.stat("in/b.tif")
    write_raster(tmp_path / "in/b.tif", np.full((2160, 2560, 3), 90, np.uint8), tiled=True, **UTM)
    os.utime("in/b.tif", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert os.stat("in/b.tif").st_size == before.st_size
    cli(*COMMAND)
    assert {row["image"] for row in read_csv("out.csv")} == {"in/a.jpg"}


def test_a_file_that_fails_half_way_leaves_none_of_its_results(cli, reference):
    os.truncate("in/b.tif", os.stat("in/b.tif").st_size * 2 // 3)
    status, _, error = cli(*COMMAND)
    assert status == 1 and "b.tif" in error
    assert {row["image"] for row in read_csv("out.csv")} == {"in/a.jpg"}


def test_two_runs_cannot_share_an_output(cli, reference):
    Path(".out.csv.partial").mkdir()
    other_run = Journal(Path(".out.csv.partial/journal.sqlite"))
    assert "in use by another run" in cli(*COMMAND)[2]
    other_run.close()


def test_a_cluster_that_loses_a_worker_gives_the_same_result(cli, reference, monkeypatch):
    distributed = pytest.importorskip("distributed")
    Path("in/c.jpg").write_text("junk")
    with (
        distributed.LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        victims, add_row = [next(iter(client.run(os.getpid).values()))], Journal.add_row

        def add_row_and_kill(journal, key, number, tiles):
            if number == 5 and victims:
                os.kill(victims.pop(), signal.SIGKILL)
            add_row(journal, key, number, tiles)

        monkeypatch.setattr(Journal, "add_row", add_row_and_kill)
        status, _, error = cli(*COMMAND, "--scheduler", cluster.scheduler_address)
    assert not victims
    assert status == 1 and "c.jpg" in error
    assert Path("out.csv").read_text() == reference


def test_a_flight_comes_out_the_same_when_killed_and_on_a_bare_cluster(cli, car_parks, monkeypatch):
    distributed = pytest.importorskip("distributed")
    ground, random = Ground(car_parks[0][:540, :640], 0.125), np.random.default_rng(0)
    for number, shot in enumerate(lawnmower((80, 67), ground.gsd, (480, 360))):
        shot.as_tagged(random).save(Path(f"in/{number}.jpg"), shot.photo(ground), ground)
    command = ("detect", "in", "--tile", "192", "--out", "out.csv", "--report", "out.html", "--preview", "seen.jpg")

    def results(*options):
        status, out, error = cli(*command, *options)
        assert status == 0, error
        made = {path.name: path.read_bytes() for path in Path().glob("*.*")}
        list(map(os.remove, made))
        return out, made

    reference = results()
    rows = list(csv.DictReader(reference[1]["out.csv"].decode().splitlines()))
    cars = ((car_parks[1].rects[:, :2] < (640, 540)).all(1)).sum()
    assert len(rows) > 2 * cars and len({row["vehicle"] for row in rows} - {""}) == pytest.approx(cars, abs=4)
    stop_midway(command=command)
    assert results() == reference

    with ExitStack() as stack:

        def start(*arguments):
            process = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
            stack.enter_context(process), stack.callback(process.kill)
            return process

        def do_as_told(_, message):
            if told := re.search(r"Waiting for a worker.*`(dask worker \S+ (.*))`", message):
                assert f"`dask worker ADDRESS {told[2]}`" in (ROOT / "docs/detecting.md").read_text()
                start("-m", *told[1].split(), "--no-nanny", "--no-dashboard", "--host", "127.0.0.1")

        address = start("-c", SCHEDULER_WITHOUT_MMAERIAL).stdout.readline().decode().strip()
        monkeypatch.setattr(Progress, "say", do_as_told)
        assert results("--scheduler", address) == reference
        with distributed.Client(address) as client:
            (worker,) = client.scheduler_info()["workers"].values()
        assert worker["memory_limit"] > 0.85 * distributed.system.MEMORY_LIMIT
