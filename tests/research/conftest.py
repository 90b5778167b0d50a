import pytest

from bodyscan_gui import run_batch, write_demo_cohort
from tests.cli.conftest import bodyscan, demo_pictures, desk, modules_loaded_by  # noqa: F401


@pytest.fixture(scope="session")
def study(tmp_path_factory):
    """A folder with a synthetic cohort and its results."""
    folder = tmp_path_factory.mktemp("study")
    write_demo_cohort(folder, people=50)
    pattern = folder / "masks" / "{id}_{view}.png"
    run_batch(folder / "people.csv", folder / "results.csv", pattern=pattern, jobs=1, weight_check=False)
    return folder
