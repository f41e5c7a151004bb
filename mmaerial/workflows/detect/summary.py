"""What a finished job prints."""

from collections import Counter
from collections.abc import Iterator, Sequence

from mmaerial.surveys.zone_table import ZoneTable
from mmaerial.workflows.detect.counting import Count
from mmaerial.workflows.detect.job import Outcome


def summary_lines(outcome: Outcome) -> Iterator[str]:
    count = outcome.count
    if count.zone_table:
        yield from _rows(count.zone_table, count.zone_table.zones)
    if count.in_total:
        yield from _total(count)
    elif count.counted:
        yield from _rows(count.totals, [""])
    yield from count.notes

    for reason, files in Counter(skipped.reason for skipped in outcome.skipped).items():
        yield f"Skipped {files} {'file' if files == 1 else 'files'}: {reason}"
    images = len(count.scenes) + len(count.uncounted)
    if count.uncounted:
        yield f"No count for {len(count.uncounted)} of {images} images, which are named above"
    if count.left_out:
        yield f"Not in the count: {len(count.left_out)} of {images} images, which have boxes in pixels but no place"
    if outcome.terms:
        yield f"The model's terms: {outcome.terms}"
    yield f"Wrote {', '.join(map(str, outcome.written))}"


def _total(count: Count) -> Iterator[str]:
    scenes = count.in_total
    if count.totals.totals.mask.all():
        yield "No count: no zone lies on imagery that was counted"
        return
    repeats = len(count.counted) - len(scenes)
    if len(count.by_visit) > 1 and not repeats:
        yield from _rows(count.totals, [""])
    yield from (f"{name}: {total}" for name, total in zip(count.classes, count.by_class(scenes), strict=True))

    if repeats:
        yield f"Not in the total: {repeats} of {len(count.counted)} images, which show an earlier one's scene again"


def _rows(table: ZoneTable, names: Sequence[str]) -> Iterator[str]:
    has_no_count = table.totals.mask
    for zone, name in enumerate(names):
        for visit, date in enumerate(table.visits):
            title = ", ".join(filter(None, [name, (date or "undated") if len(table.visits) > 1 else ""]))
            counts = ", ".join(f"{n} {kind}" for n, kind in zip(table.counts[zone, visit], table.classes, strict=True))
            share = f"{table.seen[zone, visit]:.0%}"
            part = f" (in the {share} that was seen)" if name and share != "100%" else ""
            yield f"{title}: no count, as it was not seen" if has_no_count[zone, visit] else f"{title}: {counts}{part}"
