"""Score result files against labels."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from mmaerial.cli.label_options import add_label_options, labels_from
from mmaerial.utils.errors import InputError

EXAMPLE = "mmaerial evaluate kestrel.csv darnet.csv data/dota-vehicles --split val --out report.html"


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("results", nargs="+", type=Path, metavar="RESULTS", help="CSV from `mmaerial detect --score 0.05`")
    add("labels", type=Path, metavar="LABELS", help="the data set's folder")
    add(
        "--out",
        type=Path,
        default=Path("evaluation.html"),
        help="the report, with JSON beside it (default: %(default)s)",
    )
    add("--iou", type=float, default=0.5, help="the overlap that makes a hit (default: %(default)s)")
    add("--boxes", choices=("upright", "oriented"), help="what to match (default: what the labels are)")
    add_label_options(parser)


def run(options: Namespace) -> int:
    from mmaerial.evaluation.report import TITLES, html_report
    from mmaerial.evaluation.results import Evaluation
    from mmaerial.formats import coco, table
    from mmaerial.utils.atomic_writes import check_outputs, staged

    if not 0 < options.iou <= 1:
        raise InputError(f"the IoU ({options.iou}) must be above 0 and at most 1")
    page, data = options.out.with_suffix(".html"), options.out.with_suffix(".json")
    check_outputs([page, data], [*options.results, options.labels, *coco.label_files(options.labels)])
    labels = labels_from(options)
    oriented = options.boxes and options.boxes == "oriented"
    evaluations = [
        Evaluation.of(str(path), table.read(path), labels, options.iou, oriented, dict(options.rename))
        for path in options.results
    ]
    with staged(page) as page_draft, staged(data) as data_draft:
        page_draft.write_text(html_report(evaluations), encoding="utf-8", errors="backslashreplace")
        data_draft.write_text(json.dumps([evaluation.figures for evaluation in evaluations], indent=1))

    for evaluation in evaluations:
        boxes = evaluation.figures["boxes"]
        print(f"{evaluation.name}: {len(evaluation.images)} scenes, {boxes} boxes, IoU {options.iou:g}")
        for name, figures in evaluation.figures["classes"].items():
            print(f"  {name}: {', '.join(f'{title} {round(figures[key], 3)}' for key, title in TITLES.items())}")
    print(f"Wrote {page} and {data}")
    return 0
