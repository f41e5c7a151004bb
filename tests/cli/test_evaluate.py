import json
import re
from pathlib import Path

import pytest

from mmaerial.formats import LabelledScene, read_labels, table
from tests.helpers import write_yolo_set

NAME = "<script>x</script>"


@pytest.fixture
def perfect(cli, tmp_path):
    write_yolo_set(tmp_path / "set", classes=(NAME, "blue"))
    cli("convert", "set", "perfect.csv", "--split", "val")
    return Path("perfect.csv").read_text().splitlines(keepends=True)


def test_result_files_are_compared_in_json_and_one_self_contained_page(cli, perfect):
    Path("partial.csv").write_text("".join(line for line in perfect if "0.png" not in line))
    status, out, _ = cli("evaluate", "perfect.csv", "partial.csv", "set", "--split", "val")
    assert status == 0 and "AP (area) 1.0, AP (11-point) 1.0" in out

    whole, partial = json.loads(Path("evaluation.json").read_text())
    lost = sum("0.png" in line for line in perfect)
    assert whole["mean"]["f1"] == 1 and partial["mean"]["recall"] < 1
    assert [scene["error"] for scene in partial["counting"]["scenes"]] == [-lost, 0, 0, 0]
    assert (whole["notes"], out.count("Scenes with no results, scored as nothing found: 1 (")) == ([], 1)
    page = Path("evaluation.html").read_text()
    assert "<script" not in page and "&lt;script" in page
    assert page.count("<svg") == 4
    assert set(re.findall(r'src="(.{15})', page)) == {"data:image/jpeg"}


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("0.png", "9.png", "not among the labels"),
        (",1.0,", ",x,", "bad.csv:2"),
        ("label", "kind", "lacks"),
        (",1.0,", ",87,", "not from 0 to 1"),
    ],
)
def test_bad_results_get_one_line_and_no_report(cli, perfect, old, new, cause):
    Path("bad.csv").write_text("".join(perfect).replace(old, new))
    status, _, error = cli("evaluate", "bad.csv", "set", "--split", "val")
    assert status == 1 and cause in error and error.count("\n") == 1
    assert not list(Path().glob("evaluation.*"))


def test_images_of_one_name_in_two_folders_are_told_apart(cli, perfect):
    assert cli("evaluate", "perfect.csv", "set")[0] == 0
    scenes = json.loads(Path("evaluation.json").read_text())[0]["counting"]["scenes"]
    assert [scene["hits"] > 0 for scene in scenes] == ["/val/" in scene["image"] for scene in scenes]


def test_a_perfect_upright_detector_scores_one_on_oriented_labels(cli, tmp_path):
    labels = read_labels(write_yolo_set(tmp_path / "set", oriented=True), split="val")
    table.write(Path("a.csv"), [LabelledScene(s.image, s.objects.upright()) for s in labels.scenes], labels.classes)
    assert "upright boxes" in cli("evaluate", "a.csv", "set", "--split", "val")[1]
    (figures,) = json.loads(Path("evaluation.json").read_text())
    assert (figures["mean"]["ap_area"], figures["coco"]["ap"]) == (pytest.approx(1), 1)


def test_a_given_score_sets_the_counts_but_not_the_ap(cli, perfect):
    Path("a.csv").write_text("".join(line.replace(",1.0,", ",0.4,", "0.png" in line) for line in perfect))
    doubtful, total = sum("0.png" in line for line in perfect), len(perfect) - 1
    cli("evaluate", "a.csv", "set", "--split", "val", "--score", 0.5)
    (figures,) = json.loads(Path("evaluation.json").read_text())
    assert [scene["error"] for scene in figures["counting"]["scenes"]] == [-doubtful, 0, 0, 0]
    assert sum(row["recall"] * row["objects"] for row in figures["classes"].values()) == pytest.approx(total - doubtful)
    assert (figures["mean"]["ap_area"], figures["counting"]["threshold"]) == (pytest.approx(1), 0.5)


def test_labels_and_classes_that_are_not_scored_are_named(cli, perfect):
    Path("set/labels/val/lost.txt").write_text("0 0.5 0.5 0.1 0.1")
    out = cli("evaluate", "perfect.csv", "set", "--split", "val", "--classes", NAME)[1]
    assert "Labels without images, not scored: 1 (set/labels/val/lost.txt)" in out
    assert f"Classes that the labels lack, not scored: 1 ({sum(',blue,' in line for line in perfect)} blue)" in out
