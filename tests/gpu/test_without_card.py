"""What can be checked of the GPU's path on any machine."""

import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

import sepset as sp

STUDENT = sp.examples.student()
CASES = {"Grade": ["A"]}
VERBS = [
    lambda device: STUDENT.predict(CASES, device=device),
    lambda device: STUDENT.predict_blocks(CASES, device=device),
    lambda device: STUDENT.log_prob(CASES, device=device),
    lambda device: STUDENT.log_prob({"Grade": "A"}, device=device),
]

needs_extra = pytest.mark.skipif(not find_spec("numba_cuda"), reason="numba-cuda is not installed")


def python(*arguments, **environment):
    command = [sys.executable, *arguments]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)


@needs_extra
def test_the_logic_in_the_simulator():
    tests = Path(__file__).with_name("test_logic.py")
    result = python("-m", "pytest", tests, "-p", "no:cacheprovider", NUMBA_ENABLE_CUDASIM="1")
    assert result.returncode == 0, result.stdout
    assert "skipped" not in result.stdout


@needs_extra
def test_numpy_is_left_as_it_was():
    script = (
        "import numpy, sepset; had = hasattr(numpy, 'row_stack'); import sepset.engine.gpu.kernel\n"
        "import numba.cuda.cudaimpl; assert hasattr(numpy, 'row_stack') == had"
    )
    result = python("-c", script, NUMBA_ENABLE_CUDASIM="0")
    assert result.returncode == 0, result.stderr


@needs_extra
def test_no_gpu(tmp_path):
    (tmp_path / "cases.csv").write_text("Grade\nA\n")
    words = ["predict", "student", tmp_path / "cases.csv", "--device", "cuda"]
    result = python("-m", "sepset", *words, CUDA_VISIBLE_DEVICES="", NUMBA_ENABLE_CUDASIM="0")
    (line,) = result.stderr.splitlines()
    assert (result.returncode, result.stdout) == (1, "")
    assert "needs an NVIDIA GPU" in line


@pytest.mark.parametrize("verb", VERBS)
def test_no_extra(verb, monkeypatch):
    monkeypatch.setitem(sys.modules, "numba_cuda", None)
    with pytest.raises(sp.SepsetError, match='cuda extra: pip install "numba-cuda'):
        verb("cuda")


@pytest.mark.parametrize("verb", VERBS)
def test_an_unknown_device(verb):
    with pytest.raises(sp.DataError, match="'cpu' or 'cuda', not 'gpu'"):
        verb("gpu")
