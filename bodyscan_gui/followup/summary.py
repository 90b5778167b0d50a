"""The numbers of a result and how they were made, without its pictures or its mesh."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from bodyscan_gui.core.evidence import PictureEvidence
from bodyscan_gui.core.messages import Message, Status, worst_status
from bodyscan_gui.core.patient import Patient
from bodyscan_gui.core.provenance import Provenance
from bodyscan_gui.core.quantities import Estimate
from bodyscan_gui.core.results import Result
from bodyscan_gui.core.views import ViewKind

WEIGHT = "weight_kg"


@dataclass(frozen=True)
class Summary:
    patient: Patient
    provenance: Provenance
    messages: tuple[Message, ...]
    values: Mapping[str, Estimate]
    view_kinds: tuple[ViewKind, ...]
    lenses: frozenset[int] = frozenset()
    """Each picture's focal length in fiftieths of its long side, or zero where it records none."""
    estimated: Mapping[str, Estimate] = field(default_factory=dict)
    evidence: PictureEvidence | None = field(default=None, compare=False, repr=False)
    """None without pictures, with a chosen body model, and for a visit that 0.1.0 stored until it is recomputed."""

    @classmethod
    def of(cls, result: Result) -> "Summary":
        kinds = tuple(view.kind for view in result.views)
        lenses = frozenset(round(50 * (view.focal_px or 0) / max(view.mask.shape)) for view in result.views)
        made = result.patient, result.provenance, result.messages, result.values
        return cls(*made, kinds, lenses, result.estimated, result.evidence)

    @property
    def status(self) -> Status:
        return worst_status(self.messages)

    def estimate(self, name: str) -> Estimate | None:
        """Any of the values, or the typed weight."""
        weight = self.patient.weight_kg
        return Estimate(weight, weight, weight) if name == WEIGHT and weight is not None else self.values.get(name)


def own_estimates(visit: Result | Summary) -> dict[str, Estimate]:
    """The values as they were before any measurement took their place."""
    return {name: each for name, each in visit.values.items() if not each.method} | dict(visit.estimated)
