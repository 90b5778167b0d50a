"""What the commands print. Names and body figures go only to the files that were asked for."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from tqdm import tqdm

from bodyscan_gui.errors import InputError
from bodyscan_gui.messages import Status
from bodyscan_gui.progress import Progress
from bodyscan_gui.results import Result


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar on a terminal, and nothing where the output goes to a file or another program."""
    layout = "{percentage:3.0f}% |{bar:30}| {remaining} left, {desc}"
    with tqdm(total=1.0, bar_format=layout, disable=None, leave=False, smoothing=0.05, delay=0.2) as bar:

        def show(share: float, step: str) -> None:
            bar.set_description_str(step, refresh=False)
            bar.update(min(share, 1.0) - bar.n)

        yield show


def show_result(result: Result, written: Sequence[Path]) -> None:
    """A failed result ends the command as bad input does."""
    if result.status is Status.FAILED:
        raise InputError(" ".join(message.text for message in result.messages if message.status is Status.FAILED))
    print("Status:", result.status)
    for message in result.messages:
        print(f"  {'Doubt' if message.status is Status.REVIEW else 'Note'} [{message.code}]: {message.text}")
    for path in written:
        print("Wrote", path)


def show_counts(counts: Counter[Status], out: Path) -> None:
    print(f"Wrote {out}:", ", ".join(f"{counts[status]} {status}" for status in Status))
    if counts[Status.FAILED]:
        print("The message column gives each failed row's cause.")
