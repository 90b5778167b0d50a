"""The body model and the second opinion that the clinic has chosen, loaded by the first job that needs them."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from bodyscan_gui.errors import InputError
from bodyscan_gui.patient import Sex
from bodyscan_gui.results import Result
from bodyscan_gui.ui.state.engine import Engine
from bodyscan_gui.ui.state.settings import Settings

if TYPE_CHECKING:
    from bodyscan_gui.body.chosen import ChosenModel
    from bodyscan_gui.research.picture_bmi.model import PictureBmi

T = TypeVar("T")
BODY_MODEL_SETTINGS = {Sex.FEMALE: "female_body_model", Sex.MALE: "male_body_model"}
RESEARCH_SETTINGS = (*BODY_MODEL_SETTINGS.values(), "second_opinion")


class ResearchFiles:
    """The choice as it stood when a fit began."""

    def __init__(self, settings: Settings, sex: Sex, engine: Engine) -> None:
        self._body_model: Path | None = getattr(settings, BODY_MODEL_SETTINGS[sex])
        self._second_opinion, self._sex, self._engine = settings.second_opinion, sex, engine

    def body_model(self) -> "ChosenModel | None":
        path = self._body_model
        return _explained(lambda: load_chosen_model(path, self._sex)) if path else None

    def with_second_opinion(self, result: Result) -> Result:
        path = self._second_opinion
        return _explained(lambda: load_second_opinion(path, self._engine)).apply(result) if path else result


@lru_cache(len(Sex))
def load_chosen_model(path: Path, sex: Sex) -> "ChosenModel":
    from bodyscan_gui.body.chosen import ChosenModel

    if (chosen := ChosenModel.load(path)).sex is not sex:
        raise InputError(f"{path.name} is a {chosen.sex} body model.")
    return chosen


@lru_cache(1)
def load_second_opinion(path: Path, engine: Engine) -> "PictureBmi":
    engine.load("bodyscan_gui.research.picture_bmi.model")
    from bodyscan_gui.research.picture_bmi.model import PictureBmi

    return PictureBmi.load(path)


def _explained(load: Callable[[], T]) -> T:
    try:
        return load()
    except InputError as error:
        raise InputError(f"{error} Choose another, or none, under Calibration.") from error
