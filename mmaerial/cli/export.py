"""Export Kestrel or DAR-Net, so that it runs fast and without torch."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

EXAMPLE = "mmaerial export kestrel_my-data.py work_dirs/kestrel_my-data/iter_3000.pth --out mine.onnx"


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "config",
        metavar="CONFIG",
        help="a config, its name, or a work folder; its training data must be at hand",
    )
    add("checkpoint", nargs="?", metavar="CHECKPOINT", help="(default: a work folder's best)")
    add("--out", type=Path, metavar="FILE", help=".onnx, or .xml for OpenVINO (default: CONFIG.onnx, here)")
    add("--precision", choices=("int8", "float"), default="int8", help="(default: %(default)s)")
    add("--score", type=float, metavar="S", help="its default threshold (default: the best F1 on training scenes)")


def run(options: Namespace) -> int:
    from mmaerial.predictors.catalogue import find_config, find_model
    from mmaerial.utils.training_stack import using_stack

    files = find_model(options.config, options.checkpoint)
    config = files.config or find_config(options.config)
    out = options.out or Path(f"{config.stem}.onnx")
    with using_stack("export"):
        from mmaerial.workflows.export.exporting import export

        metadata = export(config, files.weights, out, int8=options.precision == "int8", score=options.score)
    spec, search = metadata.spec, "everywhere" if metadata.scout_threshold is None else "where its scout points"
    print(f"Wrote {out}: {', '.join(spec.classes)}, from score {spec.score}; it searches {search}")
    return 0
