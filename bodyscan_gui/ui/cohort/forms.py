"""The dialogs that start a validation, a registration and the scoring of a BMI network."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QCheckBox, QWidget

from bodyscan_gui.errors import InputError
from bodyscan_gui.ui.widgets.files import MODELS, TABLES, ask_file, ask_folder, pattern
from bodyscan_gui.ui.widgets.form import FormDialog
from bodyscan_gui.ui.widgets.parts import OneLine, button, captioned, column, frame, label, row, scrolled
from bodyscan_gui.ui.widgets.segments import Segments

_ABOUT_VALIDATING = (
    "Without a model, the results' own values are scored. Every measure of the reference is scored, unless you mark "
    "some as targets. A column can instead name subgroups, or hold another method's values."
)
_ROLES = {"": "Automatic", "targets": "Target", "groups": "Subgroups", "compare": "Other method"}
"""By the argument of `validate` that takes such columns."""
_ABOUT_REGISTERING = (
    "The scans of one folder become a shape space. Numbers in a table of attributes, such as age and weight, become "
    "its sliders; each row's id is a scan's name. If you stop, choose the same folders again to resume."
)
_ABOUT_SCORING = (
    "Give a manifest of people whom the network has not seen, with front pictures and weights. "
    "Fine-tuning learns from most of them, is scored on others, and can take hours. The network's file is not changed."
)
_STRATEGIES = {"head": "The last layer", "last-block": "The last block", "all": "The whole network"}


class PathChoice(QWidget):
    def __init__(self, unchosen: str, ask: Callable[[QWidget], Path | None]) -> None:
        super().__init__()
        self.path: Path | None = None
        self._ask, self._name = ask, OneLine(unchosen, "strong")
        self.choose = button("Choose…", self._choose)
        self.setLayout(row(self._name, self.choose, grows=[self._name]))

    def required(self, what: str) -> Path:
        if self.path is None:
            raise InputError(f"Choose {what}.")
        return self.path

    def _choose(self) -> None:
        if path := self._ask(self):
            self.path = path
            self._name.setText(path.name)


class ValidateDialog(FormDialog):
    """`start` gets keyword arguments for `validate`."""

    def __init__(self, parent: QWidget, columns: Sequence[str], start: Callable[[dict[str, Any]], object]) -> None:
        self.model = PathChoice("None", partial(ask_file, title="The trained model", kinds=MODELS))
        self.other = PathChoice("None", partial(ask_file, title="Other results of the same IDs", kinds=TABLES))
        self.roles = {name: Segments(_ROLES, "") for name in columns}
        table = scrolled(column(*(captioned(name, each, 200) for name, each in self.roles.items()), None, gap=4))
        table.setMinimumSize(600, min(300, 40 * len(columns)))

        def submit() -> None:
            chosen: dict[str, Any] = {
                role: [name for name, each in self.roles.items() if each.value == role] for role in _ROLES if role
            }
            chosen["compare"] += filter(None, [self.other.path])
            start(chosen | {"model": self.model.path})

        rows = captioned("Trained model", self.model), captioned("Other results", self.other)
        heading = label("The reference's columns", "heading")
        super().__init__(parent, "Validate", _ABOUT_VALIDATING, "Validate", submit, *rows, heading, table)


class RegisterDialog(FormDialog):
    """`start` gets the scans' folder, the template, any attributes and the folder to write in."""

    def __init__(self, parent: QWidget, start: Callable[[Path, str, Path | None, Path], object]) -> None:
        self.scans = PathChoice("Not chosen", partial(ask_folder, title="The folder of scans"))
        self.template = Segments({"head": "Heads", "female": "Women's bodies", "male": "Men's bodies"})
        self.attributes = PathChoice("None", partial(ask_file, title="The people's attributes", kinds=TABLES))
        self.out = PathChoice("Not chosen", partial(ask_folder, title="Where to save the shape space"))
        fields = {"Scans": self.scans, "They are": self.template, "Attributes": self.attributes, "Save in": self.out}

        def submit() -> None:
            scans = self.scans.required("the folder of scans")
            if self.template.value is None:
                raise InputError("Say whether the scans are of heads, women or men.")
            start(scans, str(self.template.value), self.attributes.path, self.out.required("a folder to save in"))

        rows = (captioned(*each) for each in fields.items())
        super().__init__(parent, "Register 3D scans", _ABOUT_REGISTERING, "Register", submit, *rows)


class ScoreDialog(FormDialog):
    """`start` gets the network, the manifest and the kinds of fine-tuning."""

    def __init__(self, parent: QWidget, start: Callable[[Path, Path, list[str]], object]) -> None:
        networks = pattern("Networks", (".safetensors",))
        self.network = PathChoice("Not chosen", partial(ask_file, title="The network", kinds=networks))
        self.manifest = PathChoice("Not chosen", partial(ask_file, title="The manifest", kinds=TABLES))
        self.strategies = {name: QCheckBox(title) for name, title in _STRATEGIES.items()}

        def submit() -> None:
            ticked = [name for name, box in self.strategies.items() if box.isChecked()]
            start(self.network.required("a network"), self.manifest.required("a manifest"), ticked)

        rows = (
            captioned("Network", self.network),
            captioned("Manifest", self.manifest),
            captioned("Fine-tune", frame(column(*self.strategies.values(), gap=6))),
        )
        super().__init__(parent, "Score a BMI network", _ABOUT_SCORING, "Score", submit, *rows)
