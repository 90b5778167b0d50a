"""The Correct pane: tools on the left, the canvas, and the fit's values on the right."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QRectF, QSignalBlocker, Qt
from PySide6.QtGui import QAction, QActionGroup, QHideEvent, QShowEvent
from PySide6.QtWidgets import QFrame, QStackedWidget, QTabBar, QToolButton, QWidget

from bodyscan_gui.core.views import LEAST_FRAMES
from bodyscan_gui.segmentation import editing
from bodyscan_gui.support.plural import count_of
from bodyscan_gui.ui.correct_pane.attention import GAP_MM, places_to_check
from bodyscan_gui.ui.correct_pane.canvas import MaskCanvas
from bodyscan_gui.ui.correct_pane.side_panel import LiveFigures, LookControls
from bodyscan_gui.ui.correct_pane.tools import BrushTool, KeypointTool, PolygonTool, SelectTool
from bodyscan_gui.ui.look.colours import ATTENTION, BODY, MASK
from bodyscan_gui.ui.shortcuts import COMMANDS, add_command
from bodyscan_gui.ui.state.desk import MaskDesk
from bodyscan_gui.ui.state.shot import Shot
from bodyscan_gui.ui.widgets.frame_strip import FrameStrip
from bodyscan_gui.ui.widgets.notices import MessageList, Notice, Placeholder
from bodyscan_gui.ui.widgets.overlay import legend
from bodyscan_gui.ui.widgets.parts import (
    OneLine,
    button,
    column,
    frame,
    label,
    row,
    rule,
    side_card,
    tool_button,
)
from bodyscan_gui.ui.widgets.shot_picture import around


class CorrectPane(QStackedWidget):
    def __init__(self, work: MaskDesk, *remedies: QWidget, drops_frames: bool = False) -> None:
        """`remedies` are offered while there is no outline."""
        super().__init__()
        self._work = work
        self._drops_frames = drops_frames
        self._shots: list[Shot] = []
        """One for each tab. The turn's first frame stands for all of them."""
        self._next_place = 0
        self.canvas = MaskCanvas()
        self._tools = {
            "select": SelectTool(self.canvas, work),
            "brush": BrushTool(self.canvas, work),
            "eraser": BrushTool(self.canvas, work, adds=False),
            "snap": BrushTool(self.canvas, work, snaps=True),
            "polygon": PolygonTool(self.canvas, work),
            "keypoints": KeypointTool(self.canvas, work),
        }
        self._editor = QWidget()
        self._placeholder = Placeholder("brush", "", "", *remedies)
        self._remedies = remedies
        self.reveal = button("Show the photos", lambda: self.setCurrentWidget(self._editor), "eye-outline", "primary")
        self._hidden = Placeholder(
            "eye-off-outline",
            "The photos are hidden",
            "Turn the screen from the patient to check the outlines.",
            self.reveal,
        )
        self._make_controls()
        self._actions = self._make_actions()
        self._editor.setLayout(row(self._tool_column(), self._canvas_card(), self._side_panel(), gap=12))
        for page in (self._placeholder, self._hidden, self._editor):
            self.addWidget(page)

        work.visit.shots_changed.connect(self._list_shots)
        work.visit.hiding_changed.connect(self._choose_page)
        for signal in (work.visit.shot_edited, work.visit.hiding_changed, work.fitting.changed, work.settings.changed):
            signal.connect(self._refresh)
        work.visit.cleared.connect(self._take_brush)
        self._take_brush()
        self._list_shots()

    def show_shot(self, shot: Shot) -> None:
        if shot.is_frame:
            self.strip.setCurrentRow(self.strip.frames.index(shot))
        self.tabs.setCurrentIndex(len(self._shots) - 1 if shot.is_frame else self._shots.index(shot))

    def showEvent(self, event: QShowEvent) -> None:
        self._choose_page()
        self._show_shot()
        self.canvas.setFocus()

    def hideEvent(self, event: QHideEvent) -> None:
        self.canvas.abandon()
        self.look.show_face.setChecked(False)

    def _make_controls(self) -> None:
        self.tabs = QTabBar(drawBase=False, expanding=False)
        self.tabs.currentChanged.connect(self._show_shot)
        self.strip = FrameStrip(self._work)
        self.strip.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.strip.currentRowChanged.connect(self._show_shot)
        self.drop = button("", lambda: self._actions["drop_frame"].trigger(), "image-off-outline", "quiet")
        self.figures, self._messages, self._waiting = LiveFigures(), MessageList(), Notice()
        self._hint, self._agreement = OneLine("", "muted"), label("", "muted", wrap=True)
        self.check_button = button("", self._zoom_to_next_place, "magnify-plus-outline")
        self.look = LookControls(self._work.settings)
        self.look.changed.connect(self._refresh)

    def _make_actions(self) -> dict[str, QAction]:
        visit, masking = self._work.visit, self._work.masking
        on_shot = {
            "fill_holes": lambda shot: masking.apply(shot, editing.fill_holes),
            "keep_largest": lambda shot: masking.apply(shot, editing.keep_largest),
            "reset": visit.reset,
            "drop_frame": visit.toggle_frame,
            "undo": visit.undo,
            "redo": visit.redo,
        }
        plain: dict[str, Callable[[], object]] = {
            "swap": lambda: self._actions["brush" if self._actions["eraser"].isChecked() else "eraser"].trigger(),
            "smaller": partial(self.look.resize_brush, -1),
            "larger": partial(self.look.resize_brush, 1),
            "outline": self.look.switch_style,
            "show_face": self.look.show_face.toggle,
            "next_doubt": self._zoom_to_next_place,
            "whole_photo": lambda: self.canvas.frame(self.canvas.photo_rect),
            "next_photo": partial(self._step_picture, 1),
            "previous_photo": partial(self._step_picture, -1),
            **{name: partial(self._on_shot, change) for name, change in on_shot.items()},
        }
        actions = {name: add_command(self._editor, name, run) for name, run in plain.items()}
        actions["hide_mask"] = add_command(self._editor, "hide_mask", self._refresh, checkable=True)
        group = QActionGroup(self)
        for name in self._tools:
            actions[name] = group.addAction(add_command(self._editor, name, partial(self._use, name), checkable=True))
        return actions

    def _tool_column(self) -> QFrame:
        tools = [self._tool_button(name) for name in self._tools]
        whole_mask = [self._tool_button(name) for name in ("fill_holes", "keep_largest", "reset")]
        return frame(column(*tools, 4, rule(), 4, *whole_mask, None, gap=2, margin=8), "card")

    def _tool_button(self, name: str) -> QToolButton:
        self._actions[name].setIconText(f" {COMMANDS[name].label}")
        made = tool_button(self._actions[name], 20)
        made.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        made.setFixedSize(170, 38)
        made.setLayout(row(None, label(COMMANDS[name].keys_text, "small"), margin=10))
        return made

    def _canvas_card(self) -> QFrame:
        buttons = [tool_button(self._actions[name], 20) for name in ("undo", "redo", "hide_mask", "whole_photo")]
        top = row(6, self.tabs, None, self.drop, 8, *buttons, 6, gap=2, margin=2)
        hint = row(4, self._hint, margin=8, grows=[self._hint])
        return frame(column(top, self.canvas, self.strip, hint, gap=0), "card")

    def _side_panel(self) -> QFrame:
        return side_card(
            column(
                self.figures,
                self._waiting,
                self._messages,
                rule(),
                legend({"Mask": MASK, "Fitted body": BODY, "Check": ATTENTION}),
                self._agreement,
                self.check_button,
                None,
                rule(),
                self.look,
                gap=12,
                margin=16,
            ),
            300,
        )

    def _take_brush(self) -> None:
        """Each visit begins alike, with the mask in view and a left button that adds."""
        self._actions["hide_mask"].setChecked(False)
        self._actions["brush"].trigger()

    def _use(self, name: str) -> None:
        self.canvas.use(self._tools[name])
        self._hint.setText(self._tools[name].hint)

    def _on_shot(self, change: Callable[[Shot], object]) -> None:
        self.canvas.abandon()
        if self.canvas.shot:
            change(self.canvas.shot)

    def _step_picture(self, step: int) -> None:
        shots = [*(shot for shot in self._shots if not shot.is_frame), *self.strip.frames]
        if self.canvas.shot in shots:
            self.show_shot(shots[(shots.index(self.canvas.shot) + step) % len(shots)])

    def _list_shots(self) -> None:
        visit, current = self._work.visit, self.canvas.shot
        self._shots = [*(shot for shot in visit.ready_shots if not shot.is_frame), *visit.frames[:1]]
        if visit.frames != self.strip.frames:
            self.strip.refresh()
        current = self._shots[-1] if current in visit.frames else current
        with QSignalBlocker(self.tabs):
            while self.tabs.count():
                self.tabs.removeTab(0)
            for shot in self._shots:
                self.tabs.addTab("Video" if shot.is_frame else visit.label_of(shot))
            self.tabs.setCurrentIndex(self._shots.index(current) if current in self._shots else 0)
        is_outlining = any(shot.is_pending for shot in visit.shots)
        for remedy in self._remedies:
            remedy.setVisible(not is_outlining)
        if is_outlining:
            self._placeholder.say("Outlining the patient", "The first photo will appear here in a moment.")
        else:
            self._placeholder.say("No outlines to check", "Add photos under Import. A tape-only visit skips this step.")
        if not self._shots or self.currentWidget() is self._placeholder:
            self._choose_page()
        self._show_shot()

    def _choose_page(self) -> None:
        page = self._hidden if self._work.visit.hide_sensitive else self._editor
        self.setCurrentWidget(page if self._shots else self._placeholder)

    def _show_shot(self) -> None:
        shot = self._shots[self.tabs.currentIndex()] if self._shots else None
        if shot and shot.is_frame:
            with QSignalBlocker(self.strip):
                self.strip.setCurrentRow(max(self.strip.currentRow(), 0))
            shot = self.strip.current
        self.strip.setVisible(bool(shot and shot.is_frame))
        if shot is not self.canvas.shot:
            self.canvas.abandon()
            self.canvas.shot, self._next_place = shot, 0
            self.canvas.set_photo(None)
            if shot and shot.view:
                self.canvas.frame(QRectF(around(shot.view.mask)))
        self._refresh()

    def _refresh(self) -> None:
        work, canvas, shot = self._work, self.canvas, self.canvas.shot
        fitting, layers = work.fitting, canvas.layers
        if not (shot and shot.view and shot.outlined and self.isVisible()):
            return
        bare = shot.view.photo if self.look.show_face.isChecked() else None
        canvas.set_photo(shot.outlined.covered if bare is None else bare)
        canvas.brush_radius_px = self.look.brush_radius_px
        fit = fitting.fit_of(shot)
        layers.mask_visible = not self._actions["hide_mask"].isChecked()
        layers.mask_opacity = self.look.mask_opacity
        layers.body = fit.silhouette if fit and self.look.show_body.isChecked() else None
        layers.places = tuple(places_to_check(fit)) if fit else ()
        canvas.update()

        self._offer_drop(shot)
        self._actions["undo"].setEnabled(shot.history.can_undo)
        self._actions["redo"].setEnabled(shot.history.can_redo)
        result = fitting.result
        self.figures.show_result(result, work.settings, work.visit.hides, fitting.is_behind)
        self._waiting.say("" if result else fitting.waiting_for, "failed" if fitting.problem else "accent")
        self._messages.show_messages(result.messages if result else shot.view.messages)
        count = len(layers.places)
        verdict = "" if count else f" No stretch of trunk or limb is over {GAP_MM:.0f} mm off."
        self._agreement.setText(f"Mask and body overlap by {100 * fit.iou:.1f} %.{verdict}" if fit else "")
        self.check_button.setText(f" {count_of(count, 'place')} to check")
        self.check_button.setVisible(count > 0)

    def _offer_drop(self, shot: Shot) -> None:
        visit, action = self._work.visit, self._actions["drop_frame"]
        is_offered, is_dropped = self._drops_frames and shot.is_frame, shot in visit.dropped
        action.setEnabled(is_offered and (is_dropped or visit.can_drop_frame))
        self.drop.setVisible(is_offered)
        self.drop.setEnabled(action.isEnabled())
        self.drop.setText(" Use this frame again" if is_dropped else " Drop this frame")
        self.drop.setToolTip(action.toolTip() if action.isEnabled() else f"A turn needs {LEAST_FRAMES} frames.")
        if shot.is_frame:
            self.strip.refresh()

    def show_first_doubt(self) -> None:
        """Turn to the first picture that has a place to check, if any has."""
        fits = ((shot, self._work.fitting.fit_of(shot)) for shot in self._work.visit.ready_shots)
        if doubted := next((shot for shot, fit in fits if fit and places_to_check(fit)), None):
            self.show_shot(doubted)

    def _zoom_to_next_place(self) -> None:
        if places := self.canvas.layers.places:
            place = places[self._next_place % len(places)]
            self._next_place += 1
            reach = max(2 * place.radius_px, 0.1 * self.canvas.photo_rect.height())
            self.canvas.frame(QRectF(place.x_px - reach, place.y_px - reach, 2 * reach, 2 * reach))
