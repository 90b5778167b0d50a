"""Whether one body explains the outlines."""

from collections.abc import Iterator

from bodyscan_gui.fitting.fit import ViewFit
from bodyscan_gui.messages import Message, Status


def check_overlap(fitted: ViewFit) -> Iterator[Message]:
    if fitted.iou < 0.85:
        status = Status.FAILED if fitted.iou < 0.7 else Status.REVIEW
        text = f"The body does not follow the {fitted.view.kind} outline: correct the outline, or retake the photo."
        yield Message(status, "poor_overlap", text)
