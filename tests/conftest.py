import os
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

from askance.cli.main import invoke
from askance.engine import Study
from askance.engine.models.registry import PROVIDERS
from askance.engine.running import gateway
from tests.support.scripted import Script, ScriptedModel
from tests.support.vendors import Vendors

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ASKANCE_GRADER", "first")
    monkeypatch.setenv("ASKANCE_HOME", str(tmp_path / ".home"))


@pytest.fixture(scope="session")
def data():
    """The folder of public photos, labels and scored outputs."""
    if not os.getenv("ASKANCE_TEST_DATA"):
        pytest.skip("ASKANCE_TEST_DATA is not set")
    return Path(os.environ["ASKANCE_TEST_DATA"])


@pytest.fixture
def study(tmp_path):
    with Study(tmp_path / "askance.db") as opened:
        yield opened


@pytest.fixture
def script(monkeypatch):
    monkeypatch.setitem(PROVIDERS, "scripted", "tests.support.scripted:ScriptedModel")
    monkeypatch.setattr(ScriptedModel, "script", Script())
    return ScriptedModel.script


@pytest.fixture
def askance(capsys):
    def run(*arguments):
        capsys.readouterr()
        code = invoke([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return SimpleNamespace(code=code, out=out, err=err)

    return run


@pytest.fixture
def vendors(monkeypatch):
    """Points every SDK at a loopback server, and shortens the waits between attempts."""
    monkeypatch.setattr(gateway, "FIRST_WAIT", 0.002)
    for name in ("GOOGLE_API_KEY", "COMPATIBLE_API_KEY"):
        monkeypatch.delenv(name, raising=False)
    with Vendors() as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """Makes a tiny model from one of the builders in `support.tiny`, on the GPU if there is one."""
    import torch

    from tests.support.local import Tiny
    from tests.support.tiny import save

    # cuDNN's default would round a float32 convolution to ten bits.
    torch.backends.cudnn.allow_tf32 = False
    device = "cuda" if torch.cuda.is_available() else "cpu"

    @cache
    def folder(build):
        return save(build, tmp_path_factory.mktemp(build.__name__))

    return cache(lambda build, **options: Tiny(folder(build), **{"device": device} | options))
