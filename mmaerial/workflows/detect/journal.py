"""The finished rows of a long job, kept on disk so that it can be picked up after a kill."""

import hashlib
import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from mmaerial import __version__
from mmaerial.scenes.detections import Detections
from mmaerial.scenes.scene import Scene
from mmaerial.utils.errors import InputError

_SCHEMA = """
    PRAGMA locking_mode = EXCLUSIVE;
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    CREATE TABLE IF NOT EXISTS scenes (key TEXT PRIMARY KEY, scene TEXT);
    CREATE TABLE IF NOT EXISTS rows (key TEXT, number INTEGER, tiles BLOB, PRIMARY KEY (key, number));
"""


def fingerprint(files: Iterable[Path], *settings: object) -> str:
    """Changes with any of the files or settings. The change time catches edits that restore the date."""
    stats = [(str(file.resolve()), (stat := file.stat()).st_size, stat.st_mtime_ns, stat.st_ctime_ns) for file in files]
    return hashlib.sha256(ascii((__version__, stats, settings)).encode()).hexdigest()


class Journal:
    """Each scene's scale and its rows of tile results before the merge, under a :func:`fingerprint`."""

    def __init__(self, path: Path) -> None:
        try:
            self._open(path)
        except sqlite3.OperationalError as error:
            raise InputError(f"{path}: is in use by another run, or cannot be written ({error})") from error
        except sqlite3.DatabaseError:
            path.unlink()  # it only ever saves time
            self._open(path)

    def _open(self, path: Path) -> None:
        self._database = sqlite3.connect(path, timeout=0, isolation_level=None)
        self._database.executescript(_SCHEMA)

    def close(self) -> None:
        self._database.close()

    def scene(self, key: str) -> Scene | None:
        stored = self._database.execute("SELECT scene FROM scenes WHERE key = ?", [key]).fetchone()
        if stored is None:
            return None
        fields = json.loads(stored[0])
        if fields["georeference"]:
            from mmaerial.geo.georeference import Georeference

            fields["georeference"] = Georeference.from_plain(*fields["georeference"])
        return Scene(**{**fields, "squeeze": tuple(fields["squeeze"])})

    def add_scene(self, key: str, scene: Scene) -> None:
        georeference = scene.georeference and (scene.georeference.transform[:6], scene.georeference.crs_wkt)
        fields = {**asdict(replace(scene, georeference=None)), "georeference": georeference}
        self._database.execute("INSERT OR REPLACE INTO scenes VALUES (?, ?)", [key, json.dumps(fields)])

    def row_count(self, key: str) -> int:
        return self._database.execute("SELECT count(*) FROM rows WHERE key = ?", [key]).fetchone()[0]

    def rows(self, key: str, columns: int) -> Iterator[list[Detections]]:
        for (tiles,) in self._database.execute("SELECT tiles FROM rows WHERE key = ? ORDER BY number", [key]):
            table = np.frombuffer(tiles).reshape(-1, 11)
            found = Detections.of(table[:, 3:].reshape(-1, 4, 2), table[:, 1], table[:, 2])
            yield [found[table[:, 0] == column] for column in range(columns)]

    def add_row(self, key: str, number: int, tiles: Sequence[Detections]) -> None:
        found = Detections.concatenate(tiles)
        columns = np.repeat(np.arange(len(tiles)), [len(tile) for tile in tiles])
        table = np.column_stack([columns, found.scores, found.labels, found.quads.reshape(-1, 8)])
        self._database.execute("INSERT INTO rows VALUES (?, ?, ?)", [key, number, table.tobytes()])
