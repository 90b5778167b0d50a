"""Check the models, fonts, decoders, data folder and window, and run the demo. No network is used."""

import argparse
from collections.abc import Callable
from functools import partial

from bodyscan_gui.cli.records_options import add_data_dir
from bodyscan_gui.errors import InputError

SUMMARY = "check that this computer and this copy of BodyScan work"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_data_dir(parser)


def run(options: argparse.Namespace) -> None:
    from bodyscan_gui.doctor import computer, engine
    from bodyscan_gui.doctor.findings import CheckStatus, Finding, outcome_of

    def check_decoders() -> Finding:
        # Here, so that a library which does not even import is a finding too.
        from bodyscan_gui.doctor import decoders

        return decoders.check_decoders()

    checks: dict[str, Callable[[], Finding]] = {
        "Models": engine.check_models,
        "Fonts": engine.check_fonts,
        "Decoders": check_decoders,
        "Data folder": partial(computer.check_data_folder, options.data_dir),
        "Demo": engine.check_demo,
        "Outline models": engine.check_outline_models,
        "Workers": computer.check_workers,
        "Window": computer.check_window,
    }
    failed = []
    for name, check in checks.items():
        finding = outcome_of(check)
        print(f"{finding.status:<8} {name:<14} {finding.text}", flush=True)
        if finding.status is CheckStatus.FAILED:
            failed.append(name)
    if failed:
        raise InputError(f"These checks failed: {', '.join(failed)}.")
