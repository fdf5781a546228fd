import os
import subprocess
from pathlib import Path

import pytest

BIN = Path(os.environ.get("HALOPS_BIN", Path(__file__).parent.parent / "build/bin"))


@pytest.fixture
def halops(tmp_path):
    """Runs a built program in the test's own folder, and checks its exit status."""

    def run(*arguments, status=0, program="halops", env=None):
        result = subprocess.run(
            [BIN / program, *arguments], cwd=tmp_path, env=os.environ | (env or {}), capture_output=True, text=True
        )
        assert result.returncode == status, result.stdout + result.stderr
        return result.stdout if status == 0 else result.stderr

    return run
