"""Choosing a body model and a second opinion, and marking scans for a shape space."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QFrame, QLayout, QSizePolicy

from bodyscan_gui.ui.scanning.opening import choose_and_mark
from bodyscan_gui.ui.state.jobs import Lane
from bodyscan_gui.ui.state.research_files import BODY_MODEL_SETTINGS, load_chosen_model, load_second_opinion
from bodyscan_gui.ui.state.workstation import Workstation
from bodyscan_gui.ui.widgets.files import ask_file, pattern
from bodyscan_gui.ui.widgets.parts import Item, button, captioned, column, label, row

_BODIES = (
    "Photos can be fitted with a shape space from “bodyscan register”, or with SMPL from “bodyscan smpl”. "
    "Such results are not compared with the built-in model's, and take no calibration or DXA image."
)
_OPINION = "A network from “bodyscan picture-bmi train” adds a BMI from the front picture alone. It changes no value."
_MARKS = "For a scan that “bodyscan register” cannot place by itself, and for your own template."


class FileChoice(QFrame):
    def __init__(
        self, work: Workstation, setting: str, kinds: str, unchosen: str, load: Callable[[Path], object]
    ) -> None:
        super().__init__()
        self._work, self._setting, self._kinds, self._unchosen, self._load = work, setting, kinds, unchosen, load
        self.in_use = label("", "strong")
        self.in_use.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.choose, self.clear = button("Choose…", self._choose), button("Reset", partial(self._adopt, None))
        layout = row(self.in_use, self.choose, self.clear)
        layout.setStretchFactor(self.in_use, 1)
        self.setLayout(layout)
        self._refresh()

    def _choose(self) -> None:
        if path := ask_file(self, "Choose a file", self._kinds):
            # The name may be the same and the file new.
            load_chosen_model.cache_clear()
            load_second_opinion.cache_clear()
            self._work.jobs.submit(Lane.FILES, lambda _: self._load(path), lambda _: self._adopt(path), title="Loading")

    def _adopt(self, path: Path | None) -> None:
        setattr(self._work.settings, self._setting, path)
        self._work.settings.changed.emit(self._setting)
        self._refresh()

    def _refresh(self) -> None:
        path: Path | None = getattr(self._work.settings, self._setting)
        self.in_use.setText(str(Path(path.parent.name, path.name)) if path else self._unchosen)
        self.clear.setEnabled(path is not None)


class ResearchPage(QFrame):
    def __init__(self, work: Workstation) -> None:
        super().__init__()
        self.bodies = {
            sex: FileChoice(
                work, name, pattern("Body models", (".npz",)), "Built in", partial(load_chosen_model, sex=sex)
            )
            for sex, name in BODY_MODEL_SETTINGS.items()
        }
        networks = pattern("Networks", (".safetensors",))
        self.opinion = FileChoice(
            work, "second_opinion", networks, "None", lambda path: load_second_opinion(path, work.jobs.engine)
        )
        self.mark = button("Pick landmarks on a mesh…", partial(choose_and_mark, self, work), "map-marker-outline")
        bodies = (captioned(f"{sex.capitalize()} patients", choice) for sex, choice in self.bodies.items())
        sections = (
            _section("Body model", _BODIES, *bodies),
            _section("Second opinion", _OPINION, captioned("Network", self.opinion)),
            _section("Landmarks", _MARKS, row(self.mark, None)),
        )
        self.setLayout(column(6, *sections, None, gap=16))


def _section(title: str, about: str, *items: Item) -> QLayout:
    return column(label(title, "heading"), label(about, "muted", wrap=True), *items)
