"""The fitted body's outline over each picture."""

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QGridLayout, QWidget

from bodyscan_gui.core.views import ViewKind
from bodyscan_gui.fitting.fit import ViewFit
from bodyscan_gui.support.arrays import Floats, Indices, Pixels
from bodyscan_gui.ui.look.colours import BACKDROP, BODY, MASK
from bodyscan_gui.ui.state.jobs import JobRunner, Lane
from bodyscan_gui.ui.state.workstation import Workstation
from bodyscan_gui.ui.widgets.frame_strip import FrameStrip
from bodyscan_gui.ui.widgets.overlay import legend
from bodyscan_gui.ui.widgets.parts import column, configured, empty, frame, label, scrolled
from bodyscan_gui.ui.widgets.pictures import PictureView, to_image
from bodyscan_gui.ui.widgets.shot_picture import ShotPicture


class Outlines(QWidget):
    def __init__(self, work: Workstation) -> None:
        super().__init__()
        self._work = work
        self._grid = configured(QGridLayout(), spacing=10)
        self._grid.setContentsMargins(0, 10, 0, 0)
        self.strip, self._turn = FrameStrip(work, 4, shows_body=True), label("", "small", wrap=True)
        self.strip.setSelectionMode(FrameStrip.SelectionMode.NoSelection)
        self._photos = scrolled(self._grid)
        self.setLayout(column(self._photos, 4, self._turn, self.strip, legend({"Mask": MASK, "Fitted body": BODY})))

    def refresh(self) -> None:
        visit, fitting = self._work.visit, self._work.fitting
        empty(self._grid)
        tiles = []
        for shot in visit.ready_shots:
            if not shot.is_frame and (fit := fitting.fit_of(shot)):
                picture = ShotPicture()
                picture.show_shot(shot, [(fit.view.mask, MASK, 0), (fit.silhouette, BODY, 0)], visit.hide_sensitive)
                title = f"{visit.label_of(shot)} · {100 * fit.iou:.1f} % overlap"
                tiles.append(_tile(picture, title, _camera(fit)))
                body = None if visit.hide_sensitive else fitting.result and fitting.result.body
                if body and fit.lying_px is not None and shot.pixels is not None:
                    lying = LyingPicture(self._work.jobs, shot.pixels, fit.lying_px, body.faces)
                    tiles.append(_tile(lying, "As it lay on the table", "The measures are of it standing"))
        for place, tile in enumerate(tiles):
            self._grid.addWidget(tile, *divmod(place, 2))
        frames = [fit for shot in visit.frames if (fit := fitting.fit_of(shot))]
        self._photos.setVisible(bool(tiles))
        for widget in (self._turn, self.strip):
            widget.setVisible(bool(frames))
        if frames or not visit.frames:
            self.strip.refresh(blurs=visit.hide_sensitive)
        if frames:
            low, high = np.percentile([100 * each.iou for each in frames], [0, 100])
            self._turn.setText(f"{len(frames)} frames, {low:.1f} to {high:.1f} % overlap. {_camera(frames[0])}.")


def _tile(picture: QWidget, title: str, caption: str) -> QWidget:
    picture.setMinimumHeight(240)
    return frame(column(picture, label(title, "strong"), label(caption, "small", wrap=True), gap=3))


def _camera(fit: ViewFit) -> str:
    if fit.view.kind is ViewKind.DXA:
        return "Scale from the file" if fit.view.mm_per_px else "Scale fitted to the height"
    return (
        f"Camera {fit.distance_m:.1f} m away, focal length {fit.focal_px:.0f}\N{NO-BREAK SPACE}px, "
        f"tilt {fit.tilt_deg:z.0f}°, roll {fit.roll_deg:z.0f}°"
    )


_TINT = np.array([110, 205, 215])
_OPACITY = 0.6


class LyingPicture(PictureView):
    _drawn = Signal(object)

    def __init__(self, jobs: JobRunner, dxa: Pixels, lying_px: Floats, faces: Indices) -> None:
        super().__init__(BACKDROP)
        self._drawn.connect(self.show_image)
        job = jobs.submit(Lane.PICTURES, lambda _: to_image(_laid_over(dxa, lying_px, faces)), self._drawn.emit)
        self.destroyed.connect(lambda: setattr(job, "on_done", None))


def _laid_over(dxa: Pixels, lying_px: Floats, faces: Indices) -> Pixels:
    from bodyscan_gui.body.render import lit, paint

    colours = lit(lying_px * [1, -1, 1], faces, _TINT)
    body, depth = paint(lying_px * [1, 1, -1], faces, colours, *dxa.shape[:2])
    cover = _OPACITY * np.isfinite(depth)[..., None]
    return (cover * body + (1 - cover) * dxa).clip(0, 255).astype(np.uint8)
