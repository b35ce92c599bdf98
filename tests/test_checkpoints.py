"""A checkpoint's files, from a folder or from a stand-in for the Hub."""

import json
import shutil
import sys

import huggingface_hub as hub
import pytest
from huggingface_hub.errors import EntryNotFoundError, LocalEntryNotFoundError
from huggingface_hub.utils import filter_repo_objects

from askance.engine.design.options import ModelChoice
from askance.engine.models.failures import ModelUnavailableError
from askance.engine.models.registry import make_model
from tests.support import tiny as models
from tests.support.local import Tiny, logprobs, request

SETTINGS = {"revision", "device", "precision", "input_size", "tiles"}


@pytest.fixture
def copy(tiny, tmp_path):
    return lambda build: shutil.copytree(tiny(build).folder, tmp_path / "model")


class Hub:
    """Serves one folder as owner/name."""

    def __init__(self, repository, snapshot, monkeypatch):
        self.repository, self.snapshot = repository, snapshot
        monkeypatch.setattr(hub, "try_to_load_from_cache", self.cached)
        monkeypatch.setattr(hub, "hf_hub_download", self.file)
        monkeypatch.setattr(hub, "snapshot_download", self.files)

    def cached(self, _source, name, **_):
        return str(self.snapshot / name) if (self.snapshot / name).exists() else None

    def file(self, _source, name, **_):
        if not (self.repository / name).exists():
            raise EntryNotFoundError(name)
        (self.snapshot / name).parent.mkdir(parents=True, exist_ok=True)
        return str(shutil.copy(self.repository / name, self.snapshot / name))

    def files(self, source, allow_patterns, ignore_patterns=None, local_files_only=False, **_):
        if local_files_only:
            if not self.snapshot.exists():
                raise LocalEntryNotFoundError(source)
            return
        paths = [path for path in self.repository.rglob("*") if path.is_file()]
        names = [path.relative_to(self.repository).as_posix() for path in paths]
        patterns = {"allow_patterns": allow_patterns, "ignore_patterns": ignore_patterns}
        for name in filter_repo_objects(names, **patterns):
            self.file(source, name)


def with_its_own_qformer_tokenizer(folder):
    path = folder / "qformer_tokenizer/tokenizer.json"
    tokenizer = json.loads(path.read_text())
    vocabulary = tokenizer["model"]["vocab"]
    vocabulary["t"], vocabulary["Z"] = vocabulary["Z"], vocabulary["t"]
    path.write_text(json.dumps(tokenizer))
    return folder


@pytest.mark.parametrize("cached_without_it", [False, True])
def test_the_qformers_tokenizer_is_downloaded_and_used(
    tiny, copy, tmp_path, monkeypatch, cached_without_it
):
    repository = with_its_own_qformer_tokenizer(copy(models.instructblip))
    (repository / "onnx").mkdir()
    for unused in ("onnx/model.safetensors", "consolidated.safetensors", "qformer_tokenizer/a.py"):
        (repository / unused).touch()
    server = Hub(repository, tmp_path / "snapshots/commit", monkeypatch)
    if cached_without_it:
        server.files("", ["*"], ["*/*", "consolidated*"])
    (reply,) = (downloaded := Tiny("owner/name")).ask(request())

    _, expected = Tiny(repository).generate(request())
    assert logprobs(reply) == pytest.approx(expected, abs=2e-3)
    assert logprobs(reply) != pytest.approx(
        tiny(models.instructblip).generate(request())[1], abs=0.01
    )
    assert [path.name for path in server.snapshot.rglob("*.safetensors")] == ["model.safetensors"]
    assert not list(server.snapshot.rglob("*.py"))
    assert downloaded.model.settings().keys() - SETTINGS == {"second_tokenizer"}


def test_a_folder_without_its_second_tokenizer_is_refused(copy):
    shutil.rmtree((folder := copy(models.instructblip)) / "qformer_tokenizer")
    with pytest.raises(ModelUnavailableError, match="lacks the tokenizer in qformer_tokenizer/"):
        Tiny(folder).ask(request())


@pytest.mark.parametrize("build", [models.llava, models.instructblip])
def test_a_whole_folder_has_the_settings_that_studies_have_stored(tiny, build):
    assert tiny(build).model.settings().keys() == SETTINGS


@pytest.mark.parametrize("build", [models.llava, models.instructblip, models.no_adapter])
def test_a_reply_ends_at_the_tokenizers_end_token_too(tiny, copy, build):
    (whole,) = tiny(build).ask(request())
    letters = [token for token, _ in whole.tokens]
    end = next(each for each in letters if each != letters[0] and each in models.LETTERS)
    path = (folder := copy(build)) / "tokenizer_config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"eos_token": end}))
    (reply,) = Tiny(folder).ask(request())
    assert reply.finish == "stop" and [t for t, _ in reply.tokens] == letters[: letters.index(end)]


@pytest.mark.parametrize("file", ["adapter_config.json", "adapter_model.safetensors"])
def test_an_adapter_that_would_be_ignored_is_refused(copy, monkeypatch, file):
    monkeypatch.setitem(sys.modules, "peft", None)
    ((folder := copy(models.llava)) / file).write_text("{}")
    model = Tiny(folder)
    assert model.model.settings()["adapter"] is True
    with pytest.raises(ModelUnavailableError, match="pip install peft"):
        model.ask(request())
    (folder / "config.json").unlink()
    with pytest.raises(ModelUnavailableError, match="an adapter alone"):
        Tiny(folder)


def test_an_adapter_on_the_hub_is_known_before_the_weights_arrive(copy, tmp_path, monkeypatch):
    ((repository := copy(models.llava)) / "adapter_config.json").write_text("{}")
    Hub(repository, tmp_path / "snapshots/commit", monkeypatch)
    assert make_model(ModelChoice(name="hf/owner/name")).settings()["adapter"] is True
