"""A survey as one page that needs no network: a table, a chart and a map."""

import base64
import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from importlib.resources import files
from string import Template
from typing import Any, NamedTuple

import numpy as np
import shapely

from mmaerial.scenes.detections import Detections
from mmaerial.surveys.zone_table import ZoneTable
from mmaerial.visualization.backdrops import Mosaic
from mmaerial.visualization.charts import bar_chart
from mmaerial.visualization.drawing import class_colour

_MOST_ZONE_BARS = 40
_SHARES = ("seen", "occupancy")


class MapSheet(NamedTuple):
    """One site on one visit, with x to the right and y down. Sheets of one ``site`` share their coordinates."""

    title: str
    site: int
    visit: str
    in_metres: bool
    vehicles: Detections
    zones: Mapping[str, shapely.Geometry]
    mosaics: Sequence[Mosaic] = ()


def survey_page(
    title: str,
    totals: ZoneTable,
    zones: ZoneTable | None,
    notes: Iterable[str],
    sheets: Sequence[MapSheet],
    not_in_count: Sequence[tuple[object, str]],
    provenance: Mapping[str, str],
) -> str:
    assets = files(__package__)
    script = (assets / "survey_map.js").read_text(encoding="utf-8")
    data = {
        "colours": ["rgb({} {} {})".format(*class_colour(label)) for label in range(len(totals.classes))],
        "classes": totals.classes,
        "sheets": list(map(_plain, sheets)),
    }
    missing = _rows_of_text(not_in_count)
    return Template((assets / "survey_report.html").read_text(encoding="utf-8")).substitute(
        title=escape(title),
        table=_table(zones) if zones else _table(totals, without=("zone", "seen")),
        notes="".join(f"<p>{escape(note)}.</p>" for note in notes),
        charts=_charts(totals, zones),
        missing=f'<h2>Images that are not in the count</h2><table class="text">{missing}</table>' if missing else "",
        provenance=_rows_of_text((name.replace("_", " "), value) for name, value in provenance.items() if value),
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),  # so that no name can end the element
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _rows_of_text(rows: Iterable[tuple[object, str]]) -> str:
    return "".join(f"<tr><th>{escape(str(name))}<td>{escape(value)}" for name, value in rows)


def _table(table: ZoneTable, without: Sequence[str] = ()) -> str:
    columns = table.columns()
    names = [name for name in dict.fromkeys(["zone", "date", *columns]) if name not in without]
    lines = ["<thead><tr>" + "".join(f"<th>{escape(name)}" for name in names) + "<tbody>"]
    for row in table.rows():
        cells = "".join(f"<{'th' if name in ('zone', 'date') else 'td'}>{_cell(name, row[name])}" for name in names)
        zone = "" if "zone" in without else f' data-zone="{escape(row["zone"])}"'
        lines.append(f'<tr tabindex="0" data-visit="{escape(row["date"])}"{zone}>{cells}')
    return "\n".join(lines)


def _cell(column: str, value: Any) -> str:
    if value is None:
        return "no count" if column == "total" else ""
    if column in _SHARES:
        return f"{value:.0%}"
    return escape(str(value)) or "undated"


def _charts(totals: ZoneTable, zones: ZoneTable | None) -> str:
    def bars(table: ZoneTable, zone: int, labels: Iterable[str]) -> list[tuple[str, list[int] | None]]:
        has_no_count = table.totals.mask[zone]
        return [(label, None if has_no_count[n] else table.counts[zone, n].tolist()) for n, label in enumerate(labels)]

    dates = [visit or "undated" for visit in totals.visits]
    if zones is None:
        return bar_chart("Vehicles by date", bars(totals, 0, dates), totals.classes)

    def with_shares(shares: np.ndarray) -> list[str]:
        return [
            date if share > 0.995 else f"{date} ({share:.0%} seen)" for date, share in zip(dates, shares, strict=True)
        ]

    charts = [bar_chart("All zones, by date", bars(totals, 0, with_shares(zones.seen.mean(0))), totals.classes)]
    if len(zones.zones) > 1 and zones.seen.size <= _MOST_ZONE_BARS:
        labels = [
            [f"{name}, {date}" for date in with_shares(seen)]
            for name, seen in zip(zones.zones, zones.seen, strict=True)
        ]
        each = [bar for zone, of_zone in enumerate(labels) for bar in bars(zones, zone, of_zone)]
        charts.append(bar_chart("Each zone, by date", each, zones.classes))
    return "".join(charts)


def _plain(sheet: MapSheet) -> dict[str, Any]:
    def rings(shape: shapely.Geometry) -> list[list[float]]:
        return [
            shapely.get_coordinates(ring).round(2).ravel().tolist()
            for ring in shapely.get_rings(shapely.get_parts(shape))
        ]

    vehicles = sheet.vehicles
    return {
        "title": sheet.title,
        "site": sheet.site,
        "visit": sheet.visit,
        "inMetres": sheet.in_metres,
        "vehicles": [
            vehicles.quads[vehicles.labels == label].round(2).reshape(-1, 8).tolist()
            for label in range(len(vehicles.classes))
        ],
        "zones": [{"name": name, "bounds": shape.bounds, "rings": rings(shape)} for name, shape in sheet.zones.items()],
        "mosaics": [
            {"bounds": bounds, "source": f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"}
            for bounds, jpeg in sheet.mosaics
        ],
    }
