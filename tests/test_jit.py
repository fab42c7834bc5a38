"""The kernel cache, tried on a tiny package in processes of its own."""

import os
import subprocess
import sys

import pytest

INNER = "from sepset.jit import helper\n\n@helper\ndef inner():\n    return {}\n"
OUTER = """
from inner import inner
from sepset.jit import kernel, on_first_compile

@kernel
def outer():
    return inner()

with on_first_compile(lambda: print("compiling")):
    print(outer())
"""


@pytest.fixture
def run(tmp_path):
    (tmp_path / "inner.py").write_text(INNER.format(1))
    (tmp_path / "outer.py").write_text(OUTER)
    home = tmp_path / "home"
    environment = os.environ | {
        "HOME": str(home),
        "XDG_CACHE_HOME": str(home),
        "NUMBA_CACHE_DIR": "",
    }
    command = [sys.executable, "-B", tmp_path / "outer.py"]
    return lambda: subprocess.check_output(command, env=environment, text=True).split()


def test_a_change_in_a_callee_is_compiled_again(run, tmp_path):
    assert (run(), run()) == (["compiling", "1"], ["1"])
    (tmp_path / "inner.py").write_text(INNER.format(2))
    assert run() == ["compiling", "2"]


def test_a_folder_that_cannot_be_written(run, tmp_path):
    # A file in a folder's place stops even a user whom permissions do not bind.
    (tmp_path / "__pycache__").touch()
    (tmp_path / "home").touch()
    assert run() == ["compiling", "1"]
    (tmp_path / "home").unlink()
    assert (run(), run()) == (["compiling", "1"], ["1"])


def test_a_terminal_is_told_of_compiling_once(run, tmp_path):
    terminal = "import sys\nsys.stderr = sys.stdout\nsys.stdout.isatty = lambda: True\n"
    calls = OUTER.partition("with on_first")[0] + "outer(), kernel(lambda: 2)()\n"
    (tmp_path / "outer.py").write_text(terminal + calls)
    assert run().count("compiling") == 1


INTERRUPTED = """
import collections, signal
import numpy as np
from sepset.jit import kernel

Inner, Outer = collections.namedtuple("Inner", "sums"), collections.namedtuple("Outer", "a b")

@kernel
def work(sums):
    for i in range(1, len(sums)):
        sums[i] = np.sqrt(sums[i - 1] + i)
    return Outer(Inner(sums), Inner(sums))

signal.signal(signal.SIGALRM, signal.default_int_handler)
work(np.zeros(1))
for sums in [np.zeros(10**7)] + [np.zeros(1)] * 200:
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.001 if len(sums) == 1 else 0.01)
        while True:
            work(sums)
    except (KeyboardInterrupt, SystemError) as error:
        print(type(error).__name__)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such timer")
def test_ctrl_c_in_a_kernel_or_as_its_result_is_wrapped_does_not_crash(run, tmp_path):
    (tmp_path / "outer.py").write_text(INTERRUPTED)
    during, *others = run()
    assert (during, len(others)) == ("KeyboardInterrupt", 200)
