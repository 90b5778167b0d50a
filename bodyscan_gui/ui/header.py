"""The head of the window: the steps, and whose visit this is."""

from collections.abc import Sequence

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QResizeEvent
from PySide6.QtWidgets import QFrame, QLabel

from bodyscan_gui.ui.look.icons import app_icon, set_icon
from bodyscan_gui.ui.shortcuts import COMMANDS
from bodyscan_gui.ui.state.visit import Visit
from bodyscan_gui.ui.widgets.parts import OneLine, button, column, configured, label, row, tool_button


class HeaderBar(QFrame):
    def __init__(
        self,
        visit: Visit,
        steps: Sequence[QAction],
        places: Sequence[QAction],
        new_visit: QAction,
        others: Sequence[QAction],
    ) -> None:
        super().__init__()
        self.setProperty("role", "header")
        self.setFixedHeight(58)
        self.setMinimumWidth(1160)  # With room for the patient's name.
        self._visit = visit
        self.steps = [button(step.text(), step.trigger, "circle", "step") for step in steps]
        for step, action in zip(self.steps, steps, strict=True):
            step.setCheckable(True)
            step.setIconSize(QSize(24, 24))
            step.setToolTip(action.toolTip())
        self._places = {each.objectName(): button(each.text(), each.trigger, "circle", "step") for each in places}
        for place, action in zip(self._places.values(), places, strict=True):
            configured(place, checkable=True, iconSize=QSize(22, 22), toolTip=action.toolTip())
        self.today, self.patients = self._places.values()
        self.name, self._about = OneLine("", "strong"), OneLine("", "small")
        for each in (self.name, self._about):
            each.setAlignment(Qt.AlignmentFlag.AlignRight)
        patient = column(None, self.name, self._about, None, gap=0)
        logo = QLabel(pixmap=app_icon().pixmap(QSize(28, 28), self.devicePixelRatioF()))
        self._brand = label("BodyScan", "brand")
        new_button = button(new_visit.text(), new_visit.trigger, "account-plus-outline")
        tools = (tool_button(action, 20) for action in others)
        left = row(16, logo, 8, self._brand, 14, self.today, self.patients, 10, *self.steps, gap=1)
        self.setLayout(row(left, 16, patient, 14, new_button, 8, *tools, 10, gap=1, grows=[patient]))
        visit.details_changed.connect(self._show_patient)

    def show_step(self, current: int | str) -> None:
        """A step's index, or `today` or `patients`."""
        for name, place in self._places.items():
            place.setChecked(name == current)
            set_icon(place, COMMANDS[name].glyph, "accent" if name == current else "muted")
        self._show_patient()
        for index, step in enumerate(self.steps):
            step.setChecked(index == current)
            glyph = f"numeric-{index + 1}-circle"
            set_icon(step, *((glyph, "accent") if index == current else (f"{glyph}-outline", "muted")))

    def resizeEvent(self, event: QResizeEvent) -> None:
        # In a narrow window the patient's name needs the room.
        self._brand.setVisible(self.width() > 1420)

    def _show_patient(self) -> None:
        details, age = self._visit.details, self._visit.reading.values.get("age_y")
        about = [details.patient_id, (details.sex or "").title(), f"{age:.0f} years" if age else ""]
        is_aside = any(place.isChecked() for place in self._places.values())
        if is_aside and not self._visit.is_empty:
            # The pane below may show somebody else.
            about[1:] = ["visit in progress"]
        name = details.name or ("" if is_aside and self._visit.is_empty else "New patient")
        for each, text in ((self.name, name), (self._about, " · ".join(filter(None, about)))):
            each.setText(text)
            each.setVisible(bool(text))
