"""The clinic's own settings."""

import hashlib
from enum import StrEnum
from functools import partial
from pathlib import Path

from PIL import Image, ImageOps
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QCheckBox, QComboBox, QWidget

from bodyscan_gui.core.language import language_names
from bodyscan_gui.core.patient import Ancestry
from bodyscan_gui.core.quantities import WaistSite
from bodyscan_gui.errors import InputError
from bodyscan_gui.report.options import Paper
from bodyscan_gui.report.units import Units
from bodyscan_gui.segmentation.weights import DOWNLOAD_MB
from bodyscan_gui.support.files import replacing
from bodyscan_gui.ui.dialogs.sheet import SettingsDialog
from bodyscan_gui.ui.dialogs.systems import open_systems
from bodyscan_gui.ui.import_pane.models_offer import choose_models_folder
from bodyscan_gui.ui.state.jobs import Lane
from bodyscan_gui.ui.state.settings import Appearance
from bodyscan_gui.ui.state.workstation import Workstation
from bodyscan_gui.ui.widgets.files import ask_file, ask_folder, pattern
from bodyscan_gui.ui.widgets.form import line
from bodyscan_gui.ui.widgets.parts import OneLine, button, captioned, configured, frame, label, row, rule
from bodyscan_gui.ui.widgets.pictures import PictureView
from bodyscan_gui.ui.widgets.segments import Segments

_LOGO_PX = (1200, 400)
_CAPTIONS = {"ancestry": "Usual ancestry", "waist_site": "Waist site"}
_CHOICES: dict[str, dict[StrEnum, str]] = {
    "paper": {Paper.A4: "A4", Paper.LETTER: "Letter"},
    "units": {Units.METRIC: "cm and kg", Units.US: "in and lb"},
    "ancestry": {each: each.label for each in Ancestry},
    "waist_site": dict(zip(WaistSite, ("WHO midpoint", "Iliac crest", "Navel", "Narrowest"), strict=True)),
    "appearance": {Appearance.SYSTEM: "Like the system", Appearance.LIGHT: "Light", Appearance.DARK: "Dark"},
}


class ClinicDialog(SettingsDialog):
    def __init__(self, parent: QWidget, work: Workstation) -> None:
        super().__init__(parent, work, "Settings")
        settings = work.settings
        self.clinic_name = line("Clinic name", settings.clinic_name, "Name")
        self.clinic_name.textEdited.connect(partial(setattr, settings, "clinic_name"))
        self.address = line("Address", settings.clinic_address, "Address")
        self.address.textEdited.connect(partial(setattr, settings, "clinic_address"))
        self.language = configured(QComboBox(), accessibleName="Language", toolTip="Translations are model-made.")
        for code, name in language_names().items():
            self.language.addItem(name, code)
        self.language.setCurrentIndex(self.language.findData(settings.language))
        self.language.activated.connect(lambda: setattr(settings, "language", self.language.currentData()))
        self._logo = PictureView("white")
        self._logo.setFixedSize(120, 36)
        self.choose_logo = button("Choose…", self._choose_logo)
        self._remove_logo = button("Remove", partial(setattr, settings, "logo", None))
        self.choices = {name: Segments(labels, getattr(settings, name)) for name, labels in _CHOICES.items()}
        for name, segments in self.choices.items():
            segments.chosen.connect(partial(setattr, settings, name))
        self.research = QCheckBox("Show the solver, residuals, shape explorer, body type and cohorts")
        self.research.setChecked(settings.research_controls)
        self.research.toggled.connect(partial(setattr, settings, "research_controls"))
        self._inbox = OneLine("", "muted")
        self.choose_inbox = button("Choose…", self._choose_inbox)
        self.choose_inbox.setToolTip("The folder that phones copy their photos and clips into.")
        self._no_inbox = button("Stop watching", partial(setattr, settings, "inbox", None))
        inbox = frame(row(self.choose_inbox, self._no_inbox, self._inbox, grows=[self._inbox]))
        self.systems = button("PACS and FHIR…", self.accept)
        self.systems.clicked.connect(lambda: open_systems(parent, work))
        self._models = label("", "muted", wrap=True)
        self._download = button(f"Download {DOWNLOAD_MB} MB", work.networks.download, "download-outline")
        self._forget_folder = button("Forget the folder", partial(work.networks.use_folder, None))
        language = label("Patients' language"), self.language
        self.fill(
            captioned("Clinic", frame(row(self.clinic_name, self.address))),
            captioned("Logo", frame(row(self._logo, self.choose_logo, self._remove_logo, None, *language))),
            *(captioned(_CAPTIONS.get(name, name.title()), segments) for name, segments in self.choices.items()),
            captioned("Inbox folder", inbox),
            captioned("Other systems", frame(row(self.systems, None))),
            captioned("Research controls", self.research),
            4,
            rule(),
            label("Outline models", "heading"),
            self._models,
            row(
                self._download,
                button("Use a folder…", partial(choose_models_folder, self, work)),
                self._forget_folder,
                None,
            ),
            width_px=660,
        )
        self.for_administrators += [self.clinic_name, self.address, self.choose_logo, self._remove_logo]
        self.for_administrators += [self.choices["ancestry"], self.choices["waist_site"]]
        for signal in (settings.changed, work.networks.changed):
            signal.connect(self._refresh)
        self._refresh()

    def _choose_logo(self) -> None:
        if path := ask_file(self, "Clinic logo", pattern("Pictures", (".png", ".jpg", ".jpeg", ".webp", ".bmp"))):
            settings = self.work.settings
            self.work.jobs.submit(
                Lane.FILES, lambda _: _keep_logo(path, settings.folder), partial(setattr, settings, "logo")
            )

    def _choose_inbox(self) -> None:
        if folder := ask_folder(self, "The folder that phones copy into"):
            self.work.settings.inbox = folder

    def _refresh(self) -> None:
        settings, networks = self.work.settings, self.work.networks
        self._logo.show_image(QImage(settings.logo) if settings.logo else None)
        for widget in (self._logo, self._remove_logo):
            widget.setVisible(settings.logo is not None)
        self._inbox.setText(str(settings.inbox or "None is watched."))
        self._no_inbox.setVisible(settings.inbox is not None)
        if networks.available:
            self._models.setText(f"In use, from {settings.models_folder or 'this computer'}. No network is needed.")
        elif networks.download_job:
            self._models.setText("Downloading.")
        else:
            self._models.setText("Not installed. Photos need a plain wall or a photo of the empty background.")
        self._download.setVisible(not networks.available and not networks.download_job)
        self._forget_folder.setVisible(settings.models_folder is not None)


def _keep_logo(source: Path, folder: Path) -> Path:
    """A copy of its own, so that reports keep their logo when the original moves."""
    try:
        with Image.open(source) as image:
            logo = ImageOps.exif_transpose(image).convert("RGBA")
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise InputError(f"{source.name} cannot be read as a picture.") from error
    logo.thumbnail(_LOGO_PX)
    path = folder / f"logo-{hashlib.sha256(logo.tobytes()).hexdigest()[:8]}.png"
    with replacing(path) as scratch:
        logo.save(scratch)
    return path
