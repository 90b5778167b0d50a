import datetime

import pytest

from bodyscan_gui.followup.loss import Weighing, WeightLoss
from bodyscan_gui.report.course_text import rate_text
from bodyscan_gui.report.units import Units


@pytest.mark.parametrize(
    ("weeks", "weight_kg", "text"),
    [
        (1, 68, ""),
        (4, 68, "Losing 0.5 kg a week over 4 weeks."),
        (4, 72, "Gaining 0.5 kg a week over 4 weeks."),
        (44, 69.5, "Steady for 44 weeks."),
        (104, 66, "Losing slowly: 4.0 kg over 104 weeks."),
        (104, 74, "Gaining slowly: 4.0 kg over 104 weeks."),
    ],
)
def test_weight_is_steady_only_within_the_noise_of_weighing(weeks, weight_kg, text):
    first = datetime.date(2024, 1, 1)
    loss = WeightLoss((Weighing(first, 70), Weighing(first + datetime.timedelta(weeks=weeks), weight_kg)))
    assert rate_text(loss, Units.METRIC) == text
