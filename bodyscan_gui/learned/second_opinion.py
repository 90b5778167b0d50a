"""A BMI network's estimate for one visit. Adding it to a result needs neither the network nor the photo."""

import math
from dataclasses import dataclass, replace

from bodyscan_gui.core.messages import Message, Status, message
from bodyscan_gui.core.quantities import PICTURE_BMI, Estimate
from bodyscan_gui.core.results import Result

_LEAST_TOLERANCE = 0.15


@dataclass(frozen=True)
class Opinion:
    name: str
    """The network's."""
    found: Estimate | Message
    """The BMI, or the note on why there is none."""

    def apply(self, result: Result) -> Result:
        if result.status is Status.FAILED:
            return result
        if isinstance(estimate := self.found, Message):
            return result.with_messages(estimate)
        provenance = replace(result.provenance, second_opinion=self.name)
        result = replace(result, values={**result.values, PICTURE_BMI.name: estimate}, provenance=provenance)
        typed = result.patient.bmi
        tolerance = max(math.log1p(_LEAST_TOLERANCE), 2 * math.log(estimate.high / estimate.value))
        disagrees = typed and abs(math.log(typed / estimate.value)) > tolerance
        key = "second_opinion_disagrees" if disagrees else "second_opinion"
        return result.with_messages(message(key, name=self.name))
