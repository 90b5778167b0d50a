"""A box for one typed number, which says how it read it."""

from PySide6.QtWidgets import QLineEdit, QWidget

from bodyscan_gui.report.units import format_height, format_value, unit_of
from bodyscan_gui.ui.leaving import settle_whose
from bodyscan_gui.ui.state.details import with_unit
from bodyscan_gui.ui.state.workstation import Workstation
from bodyscan_gui.ui.widgets.parts import CAPTION_WIDTH_PX, captioned, column, configured, label, restyle

_EXAMPLES = {
    "years": "41, or 1985-03-24",
    "height cm": "172 cm, or 1.72 m",
    "height in": "5'8\", or 68 in",
    "kg": "70 kg, or 11 st 4",
    "lb": "154 lb, or 70 kg",
}


class NumberField(QWidget):
    def __init__(self, work: Workstation, name: str, caption: str) -> None:
        super().__init__()
        self._work, self._name = work, name
        self._is_typing = False
        self.box = configured(QLineEdit(), accessibleName=caption, maxLength=40)
        self.note = label("", "small", wrap=True)
        self.setLayout(column(captioned(caption, self.box), self.note, gap=2))
        self.box.textEdited.connect(self._type)
        self.box.editingFinished.connect(self._finish)
        self.box.editingFinished.connect(work.filing.withdraw_child)
        for signal in (work.visit.details_changed, work.visit.hiding_changed, work.settings.changed):
            signal.connect(self._refresh)
        work.visit.cleared.connect(self._finish)
        self._refresh()

    def _type(self, text: str) -> None:
        work, visit = self._work, self._work.visit
        if work.reporting.is_done and visit.details.typed.get(self._name) and not work.filing.is_demo:
            if not settle_whose(self, work, "Whose details are these?"):
                self._finish()
                return
            self.box.setFocus()
            self.box.setText(text)
        self._is_typing = True
        visit.set_details(visit.details.with_text(self._name, with_unit(self._name, text, self._work.settings.units)))

    def _finish(self) -> None:
        self._is_typing = False
        self._refresh()

    def _refresh(self) -> None:
        """A half-typed value draws no complaint."""
        visit, units, name = self._work.visit, self._work.settings.units, self._name
        text, value = visit.details.typed.get(name, ""), visit.reading.values.get(name)
        problem = "" if self._is_typing else visit.reading.problems.get(name, "")
        is_hidden = name == "weight_kg" and visit.hide_sensitive
        if not self._is_typing and not problem:
            self.box.setText(text)
        unit = "years" if name == "age_y" else unit_of(name, units)
        self.box.setPlaceholderText(_EXAMPLES.get(f"height {unit}" if name == "height_cm" else unit, unit))
        self.box.setEchoMode(QLineEdit.EchoMode.Password if is_hidden else QLineEdit.EchoMode.Normal)
        if is_hidden and problem:
            problem = "This weight cannot be used: check it, the height and their units."
        is_plain = value is None or is_hidden or text.removesuffix(unit).strip().replace(".", "").isdecimal()
        read_as = "" if value is None or is_plain else f"Read as {self._spell(value)}"
        self.note.setText(problem or read_as)
        self.note.setIndent(0 if problem else CAPTION_WIDTH_PX + 16)
        self.note.setVisible(bool(problem or read_as))
        for widget in (self.box, self.note):
            restyle(widget, "tone", "failed" if problem else "")

    def _spell(self, value: float) -> str:
        units = self._work.settings.units
        if self._name == "age_y":
            return f"{value:g} years"
        return format_height(value, units) if self._name == "height_cm" else format_value(self._name, value, units)
