"""The manual's `bash` and `python` blocks run, page by page. Blocks marked `sh` install things or need real data."""

import re
import shlex
from pathlib import Path

import pytest
import shapely
from mmdet.registry import DATASETS
from mmengine import Config, init_default_scope

from mmaerial.formats import yolo
from mmaerial.formats.labels import LabelledScene
from tests.helpers import ROOT, UTM, run, save, write_raster

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"```(bash|python)\n(.*?)```", re.DOTALL)
SHORT_RUN = ("--cfg-options", "train_cfg.max_iters=2")


@pytest.fixture
def desk(tmp_path, car_parks):
    """The files that the manual's examples name."""
    import geopandas

    picture, cars = car_parks
    save(tmp_path / "photo.jpg", picture), save(tmp_path / "photos/a.jpg", picture)
    write_raster(tmp_path / "ortho.tif", picture, **UTM)
    zone = shapely.box(500_000, 5_299_900, 500_080, 5_300_000)
    geopandas.GeoSeries([zone], crs=UTM["crs"]).to_crs(4326).to_file(tmp_path / "car_parks.geojson")
    for split, top in (("train", 0), ("val", 540)):
        image = save(tmp_path / f"my-data/images/{split}/{split}.jpg", picture[top : top + 540, :640])
        inside = cars[(cars.boxes[:, 2] < 640) & (cars.boxes[:, 1] // 540 == top // 540)].moved(shift=(0, -top))
        yolo.write(tmp_path / split, [LabelledScene(image, inside)], ["car"])
        (tmp_path / "my-data/labels").mkdir(exist_ok=True)
        (tmp_path / split / "labels").rename(tmp_path / "my-data/labels" / split)
    (tmp_path / "my-data/classes.txt").write_text("car\n")


@pytest.mark.parametrize("page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=lambda page: page.name)
def test_its_examples_run(page, desk, cli):
    for language, code in BLOCK.findall(page.read_text()):
        if language == "bash":
            for program, *arguments in (shlex.split(line, comments=True) for line in code.splitlines()):
                if program == "mmaerial":
                    status, _, error = cli(*arguments)
                    assert status == 0, error
                else:
                    run(program, *arguments, *SHORT_RUN)
        elif name := re.match(r"# (\w+\.py)", code):
            Path(name[1]).write_text(code)
            config = Config.fromfile(name[1])
            init_default_scope("mmdet")
            for loader in (config.train_dataloader, config.test_dataloader):
                assert DATASETS.build(loader.dataset)[0]["inputs"].shape[0] == 3
        else:
            exec(code, {})


@pytest.mark.parametrize(
    "page",
    [*PAGES, *ROOT.glob("configs/*/README.md"), ROOT / "mmaerial/weights/README.md"],
    ids=lambda page: str(page.relative_to(ROOT)),
)
def test_its_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
