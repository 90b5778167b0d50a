"""What the Correct pane works on, in the workstation and in the cohort window."""

from typing import Protocol

from bodyscan_gui.ui.state.fitting import Fitting
from bodyscan_gui.ui.state.masking import Masking
from bodyscan_gui.ui.state.settings import Settings
from bodyscan_gui.ui.state.visit import Visit


class MaskDesk(Protocol):
    settings: Settings
    visit: Visit
    masking: Masking
    fitting: Fitting
