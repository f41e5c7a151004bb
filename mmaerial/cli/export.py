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


def run(options: Namespace) -> int:
    from mmaerial.predictors.catalogue import find_config, find_model
    from mmaerial.utils.training_stack import using_stack

    files = find_model(options.config, options.checkpoint)
    config = files.config or find_config(options.config)
    out = options.out or Path(f"{config.stem}.onnx")
    with using_stack("export"):
        from mmaerial.workflows.export.exporting import export

        spec = export(config, files.weights, out, int8=options.precision == "int8").spec
    print(f"Wrote {out}: {', '.join(spec.classes)}; the best F1 on training scenes is at score {spec.score}")
    return 0
