"""The finished work of a job, kept on disk so that it can be picked up after a kill."""

import hashlib
import json
import shutil
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from mmaerial import __version__
from mmaerial.rasters.raster import Window
from mmaerial.scenes.detections import Detections
from mmaerial.scenes.scene import Scene
from mmaerial.surveys.views import View
from mmaerial.utils.errors import JobError, blame, reason_of
from mmaerial.visualization.backdrops import Backdrop
from mmaerial.workflows.detect.searching import Plan

_SCHEMA = """
    PRAGMA locking_mode = EXCLUSIVE;
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    BEGIN;
    CREATE TABLE IF NOT EXISTS plans (key TEXT PRIMARY KEY, scene TEXT, view BLOB);
    CREATE TABLE IF NOT EXISTS rows (key TEXT, number INTEGER, tiles BLOB, PRIMARY KEY (key, number));
    CREATE TABLE IF NOT EXISTS pictures (key TEXT PRIMARY KEY, purpose TEXT, extent TEXT, backdrop BLOB);
    CREATE TABLE IF NOT EXISTS deaths (key TEXT PRIMARY KEY, number INTEGER);
    COMMIT;
"""


def fingerprint(files: Iterable[Path], *settings: object) -> str:
    """Changes with any of the files or settings. The change time catches edits that restore the date."""
    stats = [(str(file.resolve()), (stat := file.stat()).st_size, stat.st_mtime_ns, stat.st_ctime_ns) for file in files]
    return hashlib.sha256(ascii((__version__, stats, settings)).encode()).hexdigest()


class Journal:
    """Under each image's :func:`fingerprint`: its plan, its rows of tile results before the merge, its pictures."""

    def __init__(self, path: Path) -> None:
        self._path, self.is_needed = path, True
        try:
            self._open()
        except sqlite3.OperationalError as error:
            raise JobError(f"{path}: is in use by another run, or cannot be written ({error})") from error
        except sqlite3.DatabaseError:
            path.unlink()  # it only ever saves time
            self._open()

    def close(self) -> None:
        self._database.close()

    @property
    def is_empty(self) -> bool:
        return self._run("SELECT 1 FROM rows").fetchone() is None

    def plan(self, key: str) -> Plan | None:
        stored = self._run("SELECT scene, view FROM plans WHERE key = ?", key).fetchone()
        if stored is None:
            return None
        fields = json.loads(stored[0])
        if fields["georeference"]:
            from mmaerial.geo.georeference import Georeference

            fields["georeference"] = Georeference.from_plain(*fields["georeference"])
        return Plan(Scene(**{**fields, "squeeze": tuple(fields["squeeze"])}), View.from_bytes(stored[1]))

    def add_plan(self, key: str, plan: Plan) -> None:
        scene, view = plan
        fields = {**vars(scene), "georeference": scene.georeference and scene.georeference.to_plain()}
        self._run("INSERT OR IGNORE INTO plans VALUES (?, ?, ?)", key, json.dumps(fields), view.to_bytes())

    def row_count(self, key: str) -> int:
        return self._run("SELECT count(*) FROM rows WHERE key = ?", key).fetchone()[0]

    def rows(self, key: str, columns: int) -> Iterator[list[Detections]]:
        for (tiles,) in self._run("SELECT tiles FROM rows WHERE key = ? ORDER BY number", key):
            table = np.frombuffer(tiles).reshape(-1, 11)
            found = Detections.of(table[:, 3:].reshape(-1, 4, 2), table[:, 1], table[:, 2])
            yield [found[table[:, 0] == column] for column in range(columns)]

    def add_row(self, key: str, number: int, tiles: Sequence[Detections]) -> None:
        found = Detections.concatenate(tiles)
        columns = np.repeat(np.arange(len(tiles)), [len(tile) for tile in tiles])
        table = np.column_stack([columns, found.scores, found.labels, found.quads.reshape(-1, 8)])
        self._run("INSERT INTO rows VALUES (?, ?, ?)", key, number, table.tobytes())

    def deaths(self, key: str) -> int:
        """How many runs in a row were killed at work on the image, since it last got any further."""
        return self._run("SELECT coalesce(max(number), 0) FROM deaths WHERE key = ?", key).fetchone()[0]

    def set_deaths(self, key: str, number: int) -> None:
        self._run("INSERT OR REPLACE INTO deaths VALUES (?, ?)", key, number)

    def has_pictures(self, key: str, purpose: str) -> bool:
        """Whether the image was finished, with the pictures that ``purpose`` stands for."""
        return self._run("SELECT 1 FROM pictures WHERE key = ? AND purpose = ?", key, purpose).fetchone() is not None

    def add_pictures(self, key: str, purpose: str, backdrop: Backdrop | None) -> None:
        extent, content = (json.dumps(backdrop.window), backdrop.jpeg) if backdrop else (None, None)
        self._run("INSERT OR REPLACE INTO pictures VALUES (?, ?, ?, ?)", key, purpose, extent, content)

    def backdrop_window(self, key: str) -> Window | None:
        (extent,) = self._run("SELECT extent FROM pictures WHERE key = ?", key).fetchone()
        return extent and Window(*json.loads(extent))

    def backdrop_jpeg(self, key: str) -> bytes:
        return self._run("SELECT backdrop FROM pictures WHERE key = ?", key).fetchone()[0]

    def _open(self) -> None:
        self._database = sqlite3.connect(self._path, timeout=0, isolation_level=None)
        self._database.executescript(_SCHEMA)

    def _run(self, statement: str, *values: object) -> sqlite3.Cursor:
        try:
            return self._database.execute(statement, values)
        except sqlite3.Error as error:
            raise JobError(f"{self._path}: cannot be written ({reason_of(error)})") from error


@contextmanager
def journal_in(folder: Path) -> Iterator[Journal]:
    """The folder goes afterwards, unless it holds work and the journal still ``is_needed``."""
    with blame(folder, "cannot be written", OSError):
        folder.mkdir(parents=True, exist_ok=True)
    journal, is_kept = Journal(folder / "journal.sqlite"), True
    try:
        with closing(journal):
            try:
                yield journal
            finally:
                is_kept = journal.is_needed and not journal.is_empty
    finally:
        if not is_kept:
            shutil.rmtree(folder, ignore_errors=True)
