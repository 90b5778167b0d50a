"""Times a clip to a PDF in an open window, and plays it to the webcam's coach.

    xvfb-run -a -s "-screen 0 1920x1080x24" python -m tests.benchmarks.window_turn CLIP [CLIP ...] [--coach]

For the coach, the first frame is held until it starts the recording, and the last until it stops it.
"""

import argparse
import tempfile
import time
from itertools import groupby
from pathlib import Path

import cv2

from bodyscan_gui.errors import InputError
from bodyscan_gui.intake.video import FRAME_GAP_S
from bodyscan_gui.pipeline.coach import Coach, Cue
from bodyscan_gui.pipeline.loading import CaptureLoader, PictureOptions
from bodyscan_gui.segmentation.segmenter import Segmenter
from bodyscan_gui.segmentation.weights import networks_available
from tests.benchmarks.window import Stalls
from tests.ui.nurse import open_signed_in, wait_until


def in_window(clips, folder):
    nurse = open_signed_in(folder / "settings", folder / "records")
    work, stalls = nurse.work, Stalls()
    work.warm_up()
    nurse.wait()
    for clip in clips:
        nurse.go("import")
        nurse.enter("female", clip.stem, age_y=41, height_cm=173, weight_kg=66)
        nurse.click(nurse.form.consent)
        with stalls.during(f"{clip.name} to a PDF"):
            nurse.drop(clip)
            nurse.go("report")
            wait_until(lambda: work.reporting.pdf or not work.visit.shots)
        with stalls.during("  until it is saved"):
            nurse.wait()
        for step in ("correct", "fit"):
            with stalls.during(f"  opening {step}"):
                nurse.go(step)
                nurse.wait()
        work.visit.clear()
    nurse.window.close()


def frames_of(clip):
    video = cv2.VideoCapture(str(clip))
    stride, count = round(FRAME_GAP_S * video.get(cv2.CAP_PROP_FPS)), 0
    while video.grab():
        if count % stride == 0:
            yield cv2.cvtColor(video.retrieve()[1], cv2.COLOR_BGR2RGB)
        count += 1


def coached(clip, segmenter):
    coach = Coach(lambda photo: segmenter.segment(photo, "front").view)
    frames, cues, costs_s, now_s, played = frames_of(clip), [], {}, 0.0, 0
    frame = next(frames)
    while not cues or (cues[-1] is Cue.TURN or (cues[-1] is not Cue.DONE and len(cues) < 5)):
        is_turning = cues[-1:] == [Cue.TURN]
        frame, played = (next(frames, frame), played + 1) if is_turning else (frame, played)
        now_s, started = now_s + (FRAME_GAP_S + 1e-6 if is_turning else 1), time.process_time()
        cues.append(coach.see(frame, now_s).cue)
        costs_s.setdefault(is_turning, []).append(time.process_time() - started)
    print(clip.name, *(cue.name for cue, _ in groupby(cues)), f"after {played * FRAME_GAP_S:.1f} s of the clip")
    for is_turning, costs in costs_s.items():
        print(
            f"  {1000 * sorted(costs)[len(costs) // 2]:.0f} ms of processor a frame while",
            "turning" if is_turning else "posing",
        )
    try:
        print(f"  {len(CaptureLoader(PictureOptions()).turn(coach.clip))} frames" if coach.clip else "  no recording")
    except InputError as error:
        print(" ", error)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", nargs="+", type=Path)
    parser.add_argument("--coach", action="store_true")
    options = parser.parse_args()
    if options.coach:
        segmenter = Segmenter(networks_available())
        for clip in options.clips:
            coached(clip, segmenter)
    else:
        with tempfile.TemporaryDirectory() as folder:
            in_window(options.clips, Path(folder))


if __name__ == "__main__":
    main()
