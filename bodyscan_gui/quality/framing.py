"""Whether the picture holds the whole patient."""

from collections.abc import Iterator

from bodyscan_gui.messages import Message, Status
from bodyscan_gui.views import View


def check_framing(view: View) -> Iterator[Message]:
    if view.keypoints and view.keypoints.points_px[-2:, 1].min() > len(view.mask):
        yield Message(Status.REVIEW, "feet_cut_off", f"Step back: the feet are cut off in the {view.kind} view.")
