"""One self-contained HTML page that sets result files side by side."""

import base64
from collections.abc import Iterable, Sequence
from html import escape

import numpy as np

from mmaerial.evaluation.curves import Curve
from mmaerial.evaluation.results import IOU_STEPS, Evaluation
from mmaerial.rasters import open_raster
from mmaerial.visualization.charts import line_chart
from mmaerial.visualization.drawing import draw_scene, encoded

TITLES = {
    "objects": "objects", "ap_area": "AP (area)", "ap_11point": "AP (11-point)", "precision": "precision",
    "recall": "recall", "f1": "F1", "threshold": "at score",
}  # fmt: skip
COCO_TITLES = {
    "ap": "AP", "ap50": "AP50", "ap75": "AP75", "ap_small": "small", "ap_medium": "medium", "ap_large": "large",
}  # fmt: skip
_OUTCOME_COLOURS = ((0, 230, 80), (255, 220, 0), (255, 40, 40))
_PICTURES, _PICTURE_SIDE = 6, 2000
_STYLE = """body{font:15px system-ui,sans-serif;margin:2em;color:#222} table{border-collapse:collapse}
td,th{padding:3px 12px;border-bottom:1px solid #ddd;text-align:left} .row{display:flex;flex-wrap:wrap;gap:1em}
figure{margin:0} .row>figure:has(img){flex:1 1 0;max-width:1100px} img{max-width:100%}"""


def html_report(evaluations: Sequence[Evaluation]) -> str:
    first = evaluations[0]
    threshold = "the score with the best F1" if first.score is None else f"the score {first.score:g}"
    return f"""<!doctype html><html lang="en"><meta charset="utf-8"><title>mmaerial evaluation</title>
<style>{_STYLE}</style><h1>Evaluation</h1>
{"".join(map(_summary, evaluations))}<p>Precision, recall and F1 are at {threshold}.</p>
<h2>By class</h2>{_figure_table(evaluations, "classes", "class")}
<h2>By length</h2>{_figure_table(evaluations, "sizes", "length")}
<h2>COCO, over IoU 0.5 to 0.95</h2>{_coco_table(evaluations)}
<h2>Curves</h2><div class="row">{"".join(_charts(evaluations))}</div>
<h2>The scenes with most mistakes</h2>
<p>True positives are green, false negatives yellow and false positives red.</p>
{"".join(_pictures(evaluations))}
<h2>Counting</h2>{"".join(map(_counting, evaluations))}</html>"""


def headline(evaluation: Evaluation) -> str:
    boxes = evaluation.figures["boxes"]
    return f"{evaluation.name}: {len(evaluation.images)} scenes, {boxes} boxes, IoU {evaluation.min_iou:g}"


def _summary(evaluation: Evaluation) -> str:
    return f"<p>{'<br>'.join(map(escape, [headline(evaluation), *evaluation.notes]))}</p>"


def _table(header: Iterable[str], rows: Iterable[Iterable[object]]) -> str:
    def cells(tag: str, values: Iterable[object]) -> str:
        texts = (f"{value:.3f}" if isinstance(value, float) else escape(str(value)) for value in values)
        return f"<tr>{''.join(f'<{tag}>{text}</{tag}>' for text in texts)}</tr>"

    return f"<table>{cells('th', header)}{''.join(cells('td', row) for row in rows)}</table>"


def _figure_table(evaluations: Sequence[Evaluation], section: str, title: str) -> str:
    groups = dict.fromkeys(name for evaluation in evaluations for name in evaluation.figures[section])
    rows = [
        [group, evaluation.name, *(figures[key] for key in TITLES)]
        for group in groups
        for evaluation in evaluations
        if (figures := evaluation.figures[section].get(group))
    ]
    return _table([title, "results", *TITLES.values()], rows)


def _coco_table(evaluations: Sequence[Evaluation]) -> str:
    rows = [[each.name, *map(each.figures["coco"].get, COCO_TITLES)] for each in evaluations]
    return _table(["results", *COCO_TITLES.values()], (["" if cell is None else cell for cell in row] for row in rows))


def _charts(evaluations: Sequence[Evaluation]) -> Iterable[str]:
    for label, name in enumerate(evaluations[0].classes):
        curves = {each.name: Curve.of(each.comparisons, each.min_iou, label) for each in evaluations}
        if any(curve.ground_truth_count for curve in curves.values()):
            yield line_chart(name, "recall", "precision", {key: (c.recall, c.precision) for key, c in curves.items()})
    for key in ("ap_area", "f1"):
        lines = {e.name: (IOU_STEPS, np.array([row[key] for row in e.figures["by_iou"].values()])) for e in evaluations}
        yield line_chart(f"Mean {TITLES[key]}", "IoU threshold", TITLES[key], lines)


def _pictures(evaluations: Sequence[Evaluation]) -> Iterable[str]:
    first = evaluations[0]
    mistakes = [scene["labelled"] + scene["found"] - 2 * scene["hits"] for scene in first.figures["counting"]["scenes"]]
    worst = [first.images[number] for number in np.argsort(mistakes, kind="stable")[::-1]]
    for image in [image for image in worst if image.is_file()][:_PICTURES]:
        raster, figures = open_raster(image), []
        for each in (each for each in evaluations if image in each.images):
            outcomes = each.comparisons[each.images.index(image)].outcomes(each.min_iou, each.threshold)
            layers = zip((part.quads for part in outcomes), _OUTCOME_COLOURS, strict=True)
            picture = base64.b64encode(encoded(draw_scene(raster, layers, _PICTURE_SIDE), ".jpg")).decode()
            counts = "{} true positives, {} false negatives, {} false positives".format(*map(len, outcomes))
            caption = escape(f"{image.name}, {each.name}: {counts}")
            tag = f'<img alt="" src="data:image/jpeg;base64,{picture}">'
            figures.append(f"<figure>{tag}<figcaption>{caption}</figcaption></figure>")
        yield f'<div class="row">{"".join(figures)}</div>'


def _counting(evaluation: Evaluation) -> str:
    counting = evaluation.figures["counting"]
    columns = ("image", "labelled", "found", "error")
    return (
        f"<details><summary>{escape(evaluation.name)}: off by {counting['mean_absolute_error']:.1f} a scene, "
        f"at score {counting['threshold']:.2f}</summary>"
        f"{_table(columns, ([scene[key] for key in columns] for scene in counting['scenes']))}</details>"
    )
