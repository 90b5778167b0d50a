"""A drug, surgery or a programme, with its doses."""

import datetime
from dataclasses import dataclass, field, replace
from enum import StrEnum

from bodyscan_gui.core.patient import require_short
from bodyscan_gui.errors import InputError

LONGEST_TREATMENT, LONGEST_DOSE, LONGEST_WORDS = 60, 30, 500


class TreatmentKind(StrEnum):
    """A drug, surgery or a programme."""

    DRUG = "drug"
    SURGERY = "surgery"
    PROGRAMME = "programme"


@dataclass(frozen=True)
class Treatment:
    """A treatment, from its start.

    Attributes:
        name: Such as `Semaglutide`. Outcomes are grouped by it, whatever its case.
        start: It sets the baseline.
        kind: `drug`, `surgery` or `programme`, if stated.
        doses: Each dose with its first day, oldest first.
        end: The day that it was stopped, if it was.
        notes: For staff. The patient's pages never show them.

    Raises:
        InputError: If the name is missing, a text is too long, or a dose or the end comes before the start.
    """

    name: str = field(repr=False)
    start: datetime.date
    kind: TreatmentKind | None = None
    doses: tuple[tuple[datetime.date, str], ...] = field(default=(), repr=False)
    end: datetime.date | None = None
    notes: str = field(default="", repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "name", " ".join(self.name.split()))
        if not self.name:
            raise InputError("A treatment needs a name.")
        if self.kind is not None:
            if self.kind not in list(TreatmentKind):
                raise InputError(f"A treatment is a drug, surgery or programme, not {self.kind!r}.")
            object.__setattr__(self, "kind", TreatmentKind(self.kind))
        require_short("The treatment's name", self.name, LONGEST_TREATMENT)
        require_short("The note", self.notes, LONGEST_WORDS)
        for day, dose in self.doses:
            require_short("The dose", dose, LONGEST_DOSE)
            if day < self.start:
                raise InputError(f"A dose of {day} cannot come before the treatment's start.")
        if self.end and self.end < self.start:
            raise InputError("A treatment cannot stop before it starts.")

    @property
    def group(self) -> str:
        """The name without its case, by which treatments are matched and outcomes grouped."""
        return self.name.casefold()

    @property
    def label(self) -> str:
        """With the latest dose."""
        return f"{self.name} {self.doses[-1][1]}" if self.doses else self.name

    def is_under_way(self, day: datetime.date) -> bool:
        return self.start <= day <= (self.end or day)

    def with_dose(self, day: datetime.date, dose: str) -> "Treatment":
        """A dose that is in force already adds nothing."""
        in_force = self.as_of(day).doses[-1:]
        if in_force and in_force[0][1] == dose:
            return self
        return replace(self, doses=tuple(sorted((dict(self.doses) | {day: dose}).items())))

    def as_of(self, day: datetime.date) -> "Treatment":
        doses = tuple(each for each in self.doses if each[0] <= day)
        return replace(self, doses=doses, end=self.end if self.end and self.end <= day else None)
