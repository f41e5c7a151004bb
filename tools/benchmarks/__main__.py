"""Benchmarks. Run them from the checkout, on an idle machine; docs/benchmarks.md gives the method."""

import argparse
import platform
import tempfile
from importlib import import_module
from pathlib import Path

SECTIONS = (
    "accuracy",
    "robustness",
    "scales",
    "speed",
    "learning",
    "reading",
    "flights",
    "long_flight",
    "sizes",
    "mosaics",
    "photos",
    "places",
    "papers",
    "slicing",
    "merging",
    "scoring",
    "training",
    "finetuning",
)


def processor() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines() if Path("/proc/cpuinfo").exists() else []
    names = [line.partition(": ")[2] for line in lines if line.startswith("model name")]
    return f"{len(names)} x {names[0]}" if names else platform.processor()


def main() -> None:
    parser = argparse.ArgumentParser("python -m tools.benchmarks", description=__doc__)
    add = parser.add_argument
    add("sections", nargs="*", default=["accuracy", "speed", "sizes"], help=f"any of {', '.join(SECTIONS)}")
    add(
        "--data", type=Path, default=Path("data"), help="the folder that holds dota-vehicles, large-scenes and the rest"
    )
    add("--peer-python", type=Path, default=Path(".venv-peers/bin/python"))
    add("--trained", type=Path, default=Path("work_dirs/benchmarks"), help="keeps the models that sections train")
    add("--minutes", type=float, default=30, help="of one core, for each model that is not there yet")
    add("--config", type=Path, help="for slicing: the model that both SAHI and we run")
    add("--checkpoint", type=Path)
    options = parser.parse_args()
    if unknown := set(options.sections) - set(SECTIONS):
        parser.error(f"no section is named {', '.join(unknown)}")

    print(f"Processor: {processor()}")
    for name in options.sections:
        section = import_module(f"tools.benchmarks.{name}")
        print(f"\n## {section.__doc__}\n", flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            section.run(options, Path(scratch))


main()
