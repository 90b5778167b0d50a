"""Showing where the body is in a row's DXA picture."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from bodyscan_gui.ui.import_pane.dxa_crop import CropView
from bodyscan_gui.ui.state.jobs import JobRunner, Lane, Latest
from bodyscan_gui.ui.widgets.form import FormDialog

if TYPE_CHECKING:
    from bodyscan_gui.segmentation.dxa.reading import DxaScan

_ABOUT = "Drag a box around the whole body. It is kept for every later run, and replaces a corrected outline."
_STILL_NONE = "There is no whole body in that box. Draw it from the crown to the toes."


class BoxDialog(FormDialog):
    """`use` gets the box as the manifest's `dxa_box` would give it."""

    def __init__(self, parent: QWidget, jobs: JobRunner, page: "DxaScan", use: Callable[[str], object]) -> None:
        self.crop = CropView()
        super().__init__(parent, "Where is the body?", _ABOUT, "Save and refit", lambda: use(self._box()), self.crop)
        self.crop.setMinimumSize(640, 440)
        self._cropping = Latest(jobs, Lane.EDITS)
        self.crop.cropped.connect(self._recrop)
        self.finished.connect(self._cropping.drop)
        self._show(page)
        self.notice.say("")

    def _recrop(self, box: list[int]) -> None:
        self.confirm.setEnabled(False)
        crop = partial(self._dxa_image.cropped, box)
        self._cropping.submit(lambda _: crop(), self._show, on_failed=partial(self.notice.say, tone="failed"))

    def _show(self, dxa_image: "DxaScan") -> None:
        self._dxa_image = dxa_image
        self.crop.show_scan(dxa_image, blur=False)
        self.notice.say("" if dxa_image.view else _STILL_NONE, "failed")
        self.confirm.setEnabled(dxa_image.view is not None)

    def _box(self) -> str:
        sides = self._dxa_image.page.shape[1::-1] * 2
        return ",".join(f"{100 * edge / side:.2f}%" for edge, side in zip(self._dxa_image.box, sides, strict=True))
