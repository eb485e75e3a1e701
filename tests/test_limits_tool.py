"""The measure of whether tests notice a threshold, on a project of two files."""

import os
import subprocess
import sys

import pytest

from tests.user import ROOT

SOURCE = """
LOW, HIGH, LATE = 1, 9, 5

def fits(size):
    return LOW < size < HIGH

def is_late(t):
    limit = 2 * LATE
    return t > limit
"""
TESTS = """
from sizes import fits, is_late

def test_sizes():
    assert fits(5) and not fits(0)
    is_late(11)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="forking is safe only there")
def test_what_no_test_notices_is_listed(tmp_path):
    (tmp_path / "sizes.py").write_text(SOURCE)
    (tmp_path / "test_sizes.py").write_text(TESTS)
    command = [sys.executable, "-m", "tools.measure.thresholds", "sizes.py", "--tests", "test_sizes.py"]
    env = os.environ | {"PYTHONPATH": str(ROOT), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True, timeout=120)
    assert done.stdout.splitlines()[1:7] == [
        "sizes.py:5 HIGH: size < HIGH",
        "    always: changes no outcome in any test",
        "sizes.py:9 LATE: t > limit",
        "    always: changes no outcome in any test",
        "    never: changes an outcome, but no test fails (1 tried, 0 left for want of time)",
        "Switches noticed: 3 of 6",
    ]
    assert (done.returncode, (tmp_path / "sizes.py").read_text()) == (1, SOURCE)
