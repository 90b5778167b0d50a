"""What a command does when it meets a photo and the networks are not on this computer."""

import sys

from filelock import FileLock

from bodyscan_gui.cli.console import progress_bar
from bodyscan_gui.errors import InputError
from bodyscan_gui.segmentation import weights


def download_once() -> None:
    folder = weights.models_folder()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        # A batch's workers all arrive here together: one downloads and the others wait for it.
        with FileLock(folder / "download.lock"):
            if not weights.networks_available():
                print(
                    f"Downloading the networks that find the person in a photo ({weights.DOWNLOAD_MB} MB, once) from "
                    f"huggingface.co into {folder}. No patient data is sent; --no-download does without them.",
                    file=sys.stderr,
                )
                with progress_bar() as progress:
                    weights.download_networks(progress)
    except (InputError, OSError) as error:
        print(error, file=sys.stderr)
        explain_absence()


def explain_absence() -> None:
    print(
        "Without the networks, masks come from GrabCut, which needs a plain backdrop or --background.", file=sys.stderr
    )
