import os
import shutil
import subprocess
import sys

import pytest


@pytest.fixture
def python(tmp_path):
    """Runs Python in a process of its own, in a new home, bound by file permissions even where the tests are root."""
    if sys.platform != "linux":
        pytest.skip("Written for Linux's permissions and screens.")
    unprivileged = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] if os.geteuid() == 0 else []
    if unprivileged and not shutil.which("setpriv"):
        pytest.skip("Root can write anywhere.")
    (tmp_path / "home").mkdir()
    usual = {name: value for name, value in os.environ.items() if not name.startswith(("XDG_", "HF_", "BODYSCAN_"))}
    usual |= {"HOME": str(tmp_path / "home")}

    def run(*arguments, **variables):
        environment = {name: str(value) for name, value in (usual | variables).items() if value is not None}
        command = [*unprivileged, sys.executable, *map(str, arguments)]
        return subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True, text=True, timeout=400)

    return run
