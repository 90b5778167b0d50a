"""What staff type about the patient."""

from dataclasses import replace
from typing import Any

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication, QCheckBox, QLayout, QWidget

from bodyscan_gui.core.names import id_key, name_key
from bodyscan_gui.core.patient import Ancestry, Clothing, Condition, Sex
from bodyscan_gui.core.quantities import READINGS, TYPED_NAMES, WAIST_NAMES, describe
from bodyscan_gui.ui.import_pane.field import NumberField
from bodyscan_gui.ui.import_pane.patient_notice import PatientNotice
from bodyscan_gui.ui.leaving import settle_whose
from bodyscan_gui.ui.look.icons import set_icon
from bodyscan_gui.ui.records_pane.measured_form import ask_measured
from bodyscan_gui.ui.state.workstation import Workstation
from bodyscan_gui.ui.widgets.form import line
from bodyscan_gui.ui.widgets.parts import (
    DropDown,
    button,
    captioned,
    column,
    configured,
    frame,
    is_enter,
    label,
    row,
    rule,
    scroll_to,
)
from bodyscan_gui.ui.widgets.segments import Segments

_KEYS = {"name": name_key, "patient_id": id_key}
_BASICS = {"age_y": "Age or date of birth", "height_cm": "Height", "weight_kg": "Weight"}
_CLOTHING_TIPS = {
    Clothing.SKIN: "Underwear or swimwear. The outline is taken as the skin.",
    Clothing.TIGHT: "Leggings and a top that clings.",
    Clothing.EVERYDAY: "A T-shirt, shirt or trousers. The body is estimated under them, less closely.",
}
_READINGS_HINT = (
    "Skinfolds and impedance sharpen the body composition. Take impedance lying down, from wrist to ankle, at 50 kHz."
)
_USUAL_TAPE = (*WAIST_NAMES, "hip_cm", "upper_arm_cm", "mid_thigh_cm", "calf_cm")


class Fold(QWidget):
    """A section that opens on a click, and counts what was entered in it."""

    def __init__(self, title: str, content: QLayout) -> None:
        super().__init__()
        self._content, self._count = frame(content), label("", "small")
        self.handle = button(title, self._toggle, "chevron-right", "quiet")
        self.setLayout(column(row(self.handle, None, self._count), self._content, gap=4))
        self.open(False)

    def open(self, is_open: bool = True) -> None:
        self._content.setVisible(is_open)
        set_icon(self.handle, "chevron-down" if is_open else "chevron-right")

    def _toggle(self) -> None:
        self.open(self._content.isHidden())
        if self._content.isVisible():
            # Once the layout has made room for it.
            QTimer.singleShot(20, self, lambda: scroll_to(self))

    def show_count(self, count: int) -> None:
        self._count.setText(f"{count} entered" if count else "optional")


class PatientForm(QWidget):
    completed = Signal()
    """Enter was pressed in the last box that every visit has."""

    def __init__(self, work: Workstation) -> None:
        super().__init__()
        self._work = work
        self._visit = visit = work.visit
        self.name, self.patient_id = line("Name"), line("Patient ID", longest=64)
        self.record = PatientNotice(work)
        self.sex = Segments({sex: sex.title() for sex in Sex})
        self.clothing = Segments({each: each.label for each in Clothing})
        for each, text in _CLOTHING_TIPS.items():
            self.clothing.buttons[each].setToolTip(text)
        tape_names = dict.fromkeys((*_USUAL_TAPE, *TYPED_NAMES))
        captions = _BASICS | {name: describe(name).label for name in (*tape_names, *READINGS)}
        self.fields = {name: NumberField(work, name, caption) for name, caption in captions.items()}
        for name in (*tape_names, *READINGS):
            site = describe(name).site
            self.fields[name].setToolTip(site[:1].upper() + site[1:])
        self.conditions = {condition: QCheckBox(condition.label.capitalize()) for condition in Condition}
        self.consent = QCheckBox("The patient consents to photos")
        self.hiding = QCheckBox("Hide body picture, weight and fat")
        self.tape = Fold(
            "Tape measures",
            column(
                label("They sharpen the fit. With no photos, they make a tape-only visit.", "small", wrap=True),
                *(self.fields[name] for name in tape_names),
                label(_READINGS_HINT, "small", wrap=True),
                *(self.fields[name] for name in READINGS),
            ),
        )
        self.stated = Fold(
            "Conditions",
            column(label("With any of these, the report gives measures only.", "small"), *self.conditions.values()),
        )
        self.ancestry = configured(
            DropDown(), accessibleName="Ancestry", toolTip="Chooses the limits of BMI and waist."
        )
        for each_ancestry in (None, *Ancestry):
            self.ancestry.addItem(each_ancestry.label if each_ancestry else "Not stated", each_ancestry)
        self.measured = button("Measured values…", self._enter_measured, "plus", "quiet")
        self.measured.setToolTip("From DXA, bioimpedance or a strength test. They take the place of the estimates.")
        self._measured_count = label("", "small")
        measured = row(self.measured, None, self._measured_count)
        self.setLayout(
            column(
                label("Patient", "title"),
                captioned("Name", self.name),
                captioned("Patient ID", self.patient_id),
                self.record,
                captioned("Sex", self.sex),
                *(self.fields[name] for name in _BASICS),
                column(label("Worn in the photos"), self.clothing, gap=4),
                4,
                self.consent,
                self.hiding,
                label("On this screen and the patient's page. Kept in their record.", "small", wrap=True),
                column(rule(), self.stated, rule(), self.tape, rule(), measured, gap=2),
                captioned("Ancestry", self.ancestry),
                None,
                gap=9,
            )
        )
        for signal in (
            self.name.editingFinished,
            self.patient_id.editingFinished,
            self.sex.chosen,
            self.clothing.chosen,
            self.ancestry.activated,
        ):
            signal.connect(self.commit)
        for box in self.conditions.values():
            box.clicked.connect(self.commit)
        self.consent.clicked.connect(work.filing.set_photo_consent)
        for signal in (work.filing.changed, work.recognition.changed):
            signal.connect(self._show_consent)
        self.hiding.clicked.connect(visit.set_hiding)
        for signal in (visit.details_changed, visit.hiding_changed):
            signal.connect(self._refresh)
        work.settings.changed.connect(self._offer_waists)
        visit.cleared.connect(self._start_afresh)
        self._refresh()

    def commit(self) -> None:
        """Copy the form into the visit. Names and IDs wait until typed in full, since a part may be another's."""
        visit = self._visit
        typed = {"name": self.name.text().strip(), "patient_id": self.patient_id.text().strip()}
        changed: dict[str, Any] = {key: text for key, text in typed.items() if text != getattr(visit.details, key)}
        details, sex, is_done = visit.details, self.sex.value and Sex(self.sex.value), self._work.reporting.is_done
        replaces = any(key(getattr(details, box)) not in (None, "", key(typed[box])) for box, key in _KEYS.items())
        if changed and (self._work.filing.is_demo or replaces or (is_done and (details.name or details.patient_id))):
            # The question takes the focus, which commits again: that must find nothing new.
            self.name.setText(details.name)
            self.patient_id.setText(details.patient_id)
            if not settle_whose(self, self._work, "Whose name or ID is this?", replaces=replaces):
                return
            sex = visit.details.sex
        elif sex != details.sex and is_done and not self._work.filing.is_demo:
            self.sex.show_value(details.sex)
            if not settle_whose(self, self._work, "Whose details are these?"):
                return
        conditions = frozenset(condition for condition, box in self.conditions.items() if box.isChecked())
        clothing = self.clothing.value and Clothing(self.clothing.value)
        changed["ancestry"] = (None, *Ancestry)[self.ancestry.currentIndex()]
        visit.set_details(replace(visit.details, sex=sex, conditions=conditions, clothing=clothing, **changed))

    def focus_first_gap(self) -> None:
        """So that typing can go on without a click. A box in use keeps the focus."""
        visit, focused = self._visit, QApplication.focusWidget()
        if not (visit.details.name or visit.details.patient_id) and not any(visit.details.typed.values()):
            self.name.setFocus()
        elif self.sex.value is None and not self.name.hasFocus() and not self.patient_id.hasFocus():
            self.sex.buttons[Sex.FEMALE].setFocus()
        elif not (focused and self.isAncestorOf(focused)) or self.fields["weight_kg"].box.hasFocus():
            gaps = [name for name in _BASICS if name not in visit.reading.values]
            self.fields[next(iter(gaps), "weight_kg")].box.setFocus()

    def focus_obstacle(self) -> None:
        """The box that keeps the visit from a result, if it is one of this form's."""
        reading = self._visit.reading
        if name := next(iter(reading.problems), None):
            if name not in _BASICS:
                self.tape.open()
            self.fields[name].box.setFocus()
        elif "sex" in reading.missing:
            self.sex.buttons[Sex.FEMALE].setFocus()
        elif reading.missing:
            self.fields["height_cm"].box.setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Enter goes on to the next box."""
        if not is_enter(event) or event.isAutoRepeat():
            event.ignore()
        elif self.fields["weight_kg"].box.hasFocus():
            self.completed.emit()
        else:
            self.focusNextChild()

    def _show_consent(self) -> None:
        self.consent.setChecked(bool(self._work.recognition.photo_consent))

    def _enter_measured(self) -> None:
        visit, work = self._visit, self._work
        if not (work.filing.is_demo or settle_whose(self, work, "Whose measured values are these?")):
            return
        ask_measured(self, visit.details.measured, work.settings.units, visit.hides, visit.set_measured)

    def _start_afresh(self) -> None:
        for box in (self.name, self.patient_id):
            box.setText("")
        for fold in (self.tape, self.stated):
            fold.open(False)

    def _offer_waists(self) -> None:
        """The clinic's site, and any other that this visit already has."""
        settings, typed = self._work.settings, self._visit.details.typed
        for name in WAIST_NAMES:
            is_wanted = settings.research_controls or name == settings.waist_site.quantity or name in typed
            self.fields[name].setVisible(is_wanted)

    def _refresh(self) -> None:
        details = self._visit.details
        self._offer_waists()
        for box, text in ((self.name, details.name), (self.patient_id, details.patient_id)):
            if not box.hasFocus() or not box.isModified():
                box.setText(text)
        self.sex.show_value(details.sex)
        self.clothing.show_value(details.clothing)
        for condition, tick in self.conditions.items():
            tick.setChecked(condition in details.conditions)
        self.hiding.setChecked(self._visit.hide_sensitive)
        self.tape.show_count(sum(bool(details.typed.get(name)) for name in (*TYPED_NAMES, *READINGS)))
        self.ancestry.setCurrentIndex((None, *Ancestry).index(details.ancestry))
        self._measured_count.setText(f"{len(details.measured)} entered" if details.measured else "optional")
        self.stated.show_count(len(details.conditions))
