"""GeoPackage. It is a database that may hold the user's own layers, so only ours are ever replaced."""

import hashlib
import re
import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path

from mmaerial.formats.features import FOOTPRINTS, PROVENANCE, VEHICLES, ZONE_COUNTS, Layer, write_layer
from mmaerial.utils.errors import InputError, blame

_OWN_COLUMNS = {
    rf"{VEHICLES}(_\d+)?": {"image", "class", "score", "length_m", "bearing"},
    ZONE_COUNTS: {"zone", "total", "seen"},
    FOOTPRINTS: {"image", "uncounted"},
    PROVENANCE: {"version", "model", "settings"},
}
_LOCK_SECONDS = 10
_SEAL = "Found by mmaerial; SHA-256 of the rows as written: "  # a layer's description


def is_own_layer(name: str, columns: Iterable[str]) -> bool:
    needed = _own_columns(name)
    return needed is not None and needed <= set(columns)


def check(out: Path) -> None:
    """Refuse an existing file that writing would harm."""
    if not _has_content(out):
        return
    with blame(out, "exists, and is not a GeoPackage that can be added to", sqlite3.Error), _opened(out) as database:
        database.execute("SELECT 1 FROM gpkg_contents")
        for name, columns in _tables_with_our_names(database).items():
            if not is_own_layer(name, columns):
                raise InputError(f"{out}: has a layer {name!r} that is not ours; rename it, or choose another output")
        for name, seal in database.execute("SELECT table_name, description FROM gpkg_contents").fetchall():
            if _own_columns(name) and (seal or "").startswith(_SEAL) and seal != _seal(database, name):
                raise InputError(f"{out}: its layer {name!r} has been corrected; rename that, or choose another output")


def write(path: Path, layers: Sequence[Layer]) -> None:
    for layer in layers:
        write_layer(path, layer, "GPKG", dataset_options={"VERSION": "1.2"})  # older QGIS warns of newer ones
    with _opened(path) as database:
        for name in (layer.name for layer in layers if layer.name.startswith(VEHICLES)):
            seal = _seal(database, name)
            database.execute("UPDATE gpkg_contents SET description = ? WHERE table_name = ?", [seal, name])


def update(out: Path, draft: Path, layers: Sequence[Layer]) -> None:
    """Put the layers in place of those of an earlier run, all at once or not at all."""
    check(out)
    if not _has_content(out):
        write(draft, layers)
        for ending in ("-wal", "-shm", "-journal"):  # SQLite would replay another file's log into this one
            out.with_name(out.name + ending).unlink(missing_ok=True)
        draft.replace(out)
        return

    # Copied through SQLite both ways, which heeds the write-ahead log and the locks of a GIS that has it open.
    _copy(out, draft)
    with _opened(draft) as database:
        _drop_own_layers(database)
    write(draft, layers)
    _copy(draft, out)


def _seal(database: sqlite3.Connection, layer: str) -> str:
    digest = hashlib.sha256()
    for row in database.execute(f'SELECT * FROM "{layer}" ORDER BY rowid'):
        digest.update(ascii(row).encode())
    return _SEAL + digest.hexdigest()


def _has_content(path: Path) -> bool:
    return path.exists() and path.stat().st_size > 0


def _opened(path: Path) -> closing[sqlite3.Connection]:
    return closing(sqlite3.connect(path, timeout=_LOCK_SECONDS, isolation_level=None))


def _copy(source: Path, target: Path) -> None:
    def give_up_if_locked(status: int, *_: int) -> None:  # `backup` itself would wait for ever
        if status in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
            raise sqlite3.OperationalError("another program is editing it")

    with _opened(source) as origin, _opened(target) as copy:
        origin.backup(copy, progress=give_up_if_locked)


def _own_columns(name: str) -> set[str] | None:
    return next((columns for pattern, columns in _OWN_COLUMNS.items() if re.fullmatch(pattern, name, re.I)), None)


def _tables(database: sqlite3.Connection) -> dict[str, list[str]]:
    """The columns of each table and view, but for those of extensions that this SQLite may lack."""
    names = database.execute(
        "SELECT name FROM sqlite_master WHERE type IN ('table', 'view') AND sql NOT LIKE 'CREATE VIRTUAL%'"
    ).fetchall()
    return {
        name: [column for (column,) in database.execute("SELECT name FROM pragma_table_info(?)", [name])]
        for (name,) in names
        if name.startswith("gpkg_") or _own_columns(name)
    }


def _tables_with_our_names(database: sqlite3.Connection) -> dict[str, list[str]]:
    return {name: columns for name, columns in _tables(database).items() if _own_columns(name)}


def _drop_own_layers(database: sqlite3.Connection) -> None:
    registers = [name for name, columns in _tables(database).items() if "table_name" in columns]
    for layer in _tables_with_our_names(database):
        database.execute(f'DROP TABLE "{layer}"')
        database.execute(f'DROP TABLE IF EXISTS "rtree_{layer}_geom"')
        for register in filter(str.isidentifier, registers):
            database.execute(f"DELETE FROM {register} WHERE table_name = ?", [layer])
