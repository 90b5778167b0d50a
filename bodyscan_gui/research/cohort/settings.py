"""Everything but the manifest that decides a batch's results."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from bodyscan_gui.pipeline.loading import PictureOptions
from bodyscan_gui.research.cohort.digests import content_digest, digest_of, engine_digest, masking_digest
from bodyscan_gui.segmentation.weights import networks_available
from bodyscan_gui.support.files import FilePath

FOLDER_NAME = "bodyscan-cohort"


@dataclass(frozen=True)
class BatchSettings:
    """Holds paths, not models, because it is sent to a worker with every row."""

    results: Path
    options: PictureOptions
    calibration: Path | None
    model: Path | None
    body_models: tuple[Path, ...]
    weight_check: bool
    second_opinion: Path | None

    @classmethod
    def of(
        cls,
        results: FilePath,
        options: PictureOptions,
        calibration: FilePath | None,
        model: FilePath | None,
        body_models: Iterable[FilePath],
        weight_check: bool,
        second_opinion: FilePath | None,
    ) -> "BatchSettings":
        """With absolute paths, which still hold when the cohort is opened from somewhere else."""
        options = replace(options, background=_absolute(options.background), models=_absolute(options.models))
        chosen = tuple(Path(path).absolute() for path in body_models)
        learned = _absolute(calibration), _absolute(model)
        return cls(Path(results).absolute(), options, *learned, chosen, weight_check, _absolute(second_opinion))

    @classmethod
    def from_dict(cls, results: FilePath, stored: dict[str, Any]) -> "BatchSettings":
        options, body_models = PictureOptions(**stored["options"]), stored["body_models"]
        learned = stored["calibration"], stored["model"]
        return cls.of(results, options, *learned, body_models, stored["weight_check"], stored.get("second_opinion"))

    def as_dict(self) -> dict[str, Any]:
        options = {name: value for name, value in vars(self.options).items() if name != "fetch_networks"}
        return vars(self) | {"options": options}

    @property
    def folder(self) -> Path:
        """Shared by the results in one folder, so that each run there has the masks and corrections of the others."""
        return self.results.with_name(FOLDER_NAME)

    @property
    def files(self) -> tuple[Path | None, ...]:
        return self.calibration, self.model, self.second_opinion, *self.body_models

    @property
    def uses_networks(self) -> bool:
        return self.options.use_networks and networks_available(_absolute(self.options.models))

    def masking_basis(self) -> str:
        """A digest of all that decides a photo's mask, besides the photo."""
        background = _absolute(self.options.background)
        return digest_of(masking_digest(), self.uses_networks, background and content_digest(background))

    def basis(self) -> str:
        """A digest of all that decides a row's results, besides the row."""
        files = [path and (path.stem, content_digest(path)) for path in self.files]
        return digest_of(engine_digest(), self.masking_basis(), files, self.options.focal_35mm, self.weight_check)


def _absolute(path: FilePath | None) -> Path | None:
    return Path(path).absolute() if path else None
