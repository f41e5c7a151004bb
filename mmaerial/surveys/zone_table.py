"""Counts by place and by date."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mmaerial.formats.features import Columns, text_column

_NOT_CLASSES = ("zone", "total", "date", "seen", "capacity", "occupancy", "fid", "geom")
_LEAST_SEEN = 0.005  # under this, an empty sliver is no count
_SEEN_FOR_OCCUPANCY = 0.95


@dataclass(frozen=True)
class ZoneTable:
    """A row for each zone and visit. A visit is a date, or more where a place was seen twice on one.

    Attributes:
        counts: ``(zones, visits, classes)``.
        seen: ``(zones, visits)``, the share of the zone that counted imagery covers.
        capacities: ``(zones,)``, NaN where there is none.
    """

    zones: Sequence[str]
    visits: Sequence[str]
    classes: Sequence[str]
    counts: np.ndarray
    seen: np.ndarray
    capacities: np.ndarray

    @property
    def totals(self) -> np.ma.MaskedArray:
        """``(zones, visits)``, masked where the zone has no count, which is not a count of 0."""
        totals = self.counts.sum(2)
        return np.ma.array(totals, mask=(self.seen < _LEAST_SEEN) & (totals == 0))

    def columns(self) -> Columns:
        totals, seen = self.totals.ravel(), self.seen.ravel()
        by_class = self.counts.reshape(-1, len(self.classes)).T
        columns = {
            "zone": text_column(self.zones).repeat(len(self.visits)),
            **{
                f"{name} (class)" if name.lower() in _NOT_CLASSES else name: np.ma.array(counts, mask=totals.mask)
                for name, counts in zip(self.classes, by_class, strict=True)
            },
            "total": totals,
            "date": np.tile(text_column(self.visits), len(self.zones)),
            "seen": seen.round(3),
        }
        if np.isnan(self.capacities).all():
            return columns
        capacity = self.capacities.repeat(len(self.visits))
        # A count of part of a car park, set against all of its spaces, would understate it.
        is_known = (capacity > 0) & (seen >= _SEEN_FOR_OCCUPANCY)
        occupancy = totals.data / np.where(is_known, capacity, 1)
        return {
            **columns,
            "capacity": np.ma.array(np.nan_to_num(capacity).round().astype(int), mask=np.isnan(capacity)),
            "occupancy": np.ma.array(occupancy.round(4), mask=~is_known),
        }

    def rows(self) -> Iterator[dict[str, Any]]:
        columns = self.columns()
        for values in zip(*(column.tolist() for column in columns.values()), strict=True):
            yield dict(zip(columns, values, strict=True))
