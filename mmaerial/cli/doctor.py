"""Check the installation, and print the command that mends each fault."""

from argparse import ArgumentParser, Namespace

EXAMPLE = "mmaerial doctor"


def add_arguments(parser: ArgumentParser) -> None:
    """It takes none."""


def run(options: Namespace) -> int:
    from mmaerial.workflows.doctor import findings

    faults = 0
    for name, detail, mend, is_needed in findings():
        faults += bool(mend and is_needed)
        print(f"{'ok' if mend is None else 'FAULT' if is_needed else 'absent':7}{name}: {detail}", flush=True)
        if mend:
            print(f"{'':9}{mend}")
    return 1 if faults else 0
