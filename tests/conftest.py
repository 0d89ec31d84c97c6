import gc
import json
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest

import noisyrank as nr
from noisyrank.cli.main import main

os.environ["LOKY_MAX_CPU_COUNT"] = "1"  # so that only the tests that ask for workers start any

SHARED = Path(__file__).resolve().parents[2] / "shared"
CHROMIUM_FLAGS = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]


def pytest_collection_finish():
    """Spare the garbage collector the millions of objects that last for the whole run."""
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.fixture(scope="session")
def shared():
    """The folder of real data and reference values that lies beside the checkout."""
    if not SHARED.is_dir():
        reason = "the reference data (../shared) are not beside this checkout"
        if os.environ.get("CI"):
            pytest.fail(reason)
        pytest.skip(reason)
    return SHARED


@pytest.fixture
def file(tmp_path):
    """Write a text, or bytes, as a file of the given name."""

    def write(content, name="data.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return write


@pytest.fixture
def read(file):
    return lambda content, name="data.csv", **options: nr.read(file(content, name), **options)


@pytest.fixture
def faults(shared):
    return shared / "faults"


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        pytest.skip("chromium is not on the PATH")
    api = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
    root = hasattr(os, "geteuid") and os.geteuid() == 0
    with api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=program, args=CHROMIUM_FLAGS, chromium_sandbox=not root
        )
        yield browser
        browser.close()


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out, parse_constant=pytest.fail)


@pytest.fixture
def cli(capsys):
    """Run the command line in this process."""

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Outcome(stop.value.code or 0, *capsys.readouterr())

    return run
