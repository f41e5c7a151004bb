"""Score result files against labels."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from mmaerial.cli.label_options import add_label_options, labels_from
from mmaerial.utils.errors import InputError

EXAMPLE = "mmaerial evaluate kestrel.csv darnet.csv data/dota-vehicles --split val --out report.html"


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "results",
        nargs="+",
        type=Path,
        metavar="RESULTS",
        help="from `detect --score 0.05`, or `mim test`: .csv, .json or .pkl",
    )
    add("labels", type=Path, metavar="LABELS", help="the data set's folder, or file")
    add(
        "--out",
        type=Path,
        default=Path("evaluation.html"),
        help="the report, with JSON beside it (default: %(default)s)",
    )
    add("--iou", type=float, default=0.5, help="the overlap that makes a true positive (default: %(default)s)")
    add("--boxes", choices=("upright", "oriented"), help="what to match (default: oriented, if both sides are)")
    add("--score", type=float, help="the threshold for precision, recall, F1 and counts (default: the best F1's)")
    add("--max-detections", type=int, metavar="N", help="for COCO's AP, of each class in a scene (default: no cap)")
    add_label_options(parser)


def run(options: Namespace) -> int:
    from mmaerial.evaluation.report import COCO_TITLES, TITLES, headline, html_report
    from mmaerial.evaluation.result_files import read_results
    from mmaerial.evaluation.results import Evaluation
    from mmaerial.formats import coco
    from mmaerial.utils.atomic_writes import check_outputs, staged

    if not 0 < options.iou <= 1:
        raise InputError(f"the IoU ({options.iou}) must be above 0 and at most 1")
    if options.score is not None and not 0 <= options.score <= 1:
        raise InputError(f"the score ({options.score}) must be from 0 to 1")
    if options.max_detections is not None and options.max_detections < 1:
        raise InputError(f"--max-detections ({options.max_detections}) must be at least 1")
    page, data = options.out.with_suffix(".html"), options.out.with_suffix(".json")
    check_outputs([page, data], [*options.results, options.labels, *coco.label_files(options.labels)])
    labels = labels_from(options)
    oriented = options.boxes and options.boxes == "oriented"
    settings = (options.iou, oriented, dict(options.rename), options.score, options.max_detections)
    evaluations = [
        Evaluation.of(str(path), read_results(path, labels.classes, labels.coco_file), labels, *settings)
        for path in options.results
    ]
    with staged(page) as page_draft, staged(data) as data_draft:
        page_draft.write_text(html_report(evaluations), encoding="utf-8", errors="backslashreplace")
        data_draft.write_text(json.dumps([evaluation.figures for evaluation in evaluations], indent=1))

    for evaluation in evaluations:
        print(headline(evaluation), *evaluation.notes, sep="\n  ")
        for name, figures in evaluation.figures["classes"].items():
            print(f"  {name}: {', '.join(f'{title} {round(figures[key], 3)}' for key, title in TITLES.items())}")
        known = {title: ap for key, title in COCO_TITLES.items() if (ap := evaluation.figures["coco"][key]) is not None}
        print(f"  COCO: {', '.join(f'{title} {ap:.3f}' for title, ap in known.items()) or 'no ground truth'}")
    print(f"Wrote {page} and {data}")
    return 0
