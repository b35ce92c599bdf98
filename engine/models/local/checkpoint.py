"""Finds a model's files, and downloads them on first use."""

import hashlib
import io
import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import huggingface_hub as hub
from huggingface_hub.errors import (
    EntryNotFoundError,
    HfHubHTTPError,
    HFValidationError,
    LocalEntryNotFoundError,
)
from tqdm import tqdm

from askance.engine.errors import StoppedError
from askance.engine.models.failures import ModelUnavailableError
from askance.engine.models.local import lora
from askance.engine.monitor import Monitor
from askance.engine.text import first_line
from askance.store.records import fingerprint

# No pickled weights and no Python files, so that a model's name cannot run code.
_FILES = ["*.safetensors", "*.json", "*.txt", "*.jinja", "*.model"]
# Other subfolders hold exports for other runtimes, and "consolidated" is a second copy.
_UNUSED = ["*/*", "consolidated*.safetensors"]
_PROCESSOR_FOLDERS = ["*_tokenizer", "additional_chat_templates"]


@dataclass(frozen=True, slots=True)
class Checkpoint:
    source: str
    """A repository on the Hugging Face Hub, or a folder."""
    revision: str
    """The commit, or for a folder a hash of its files."""
    folder: Path
    on_hub: bool

    def config(self) -> dict[str, Any]:
        with _explained(self.source):
            return dict(json.loads((self.folder / "config.json").read_bytes()))

    def full_config(self) -> Any:
        """As transformers reads it, with the defaults that the file leaves out."""
        from transformers import AutoConfig

        with _explained(self.source):
            return AutoConfig.from_pretrained(self.folder, trust_remote_code=False)

    def fetch(self, monitor: Monitor) -> None:
        if not self.on_hub:
            return
        wanted: dict[str, Any] = {"allow_patterns": _FILES, "ignore_patterns": _UNUSED}
        with _explained(self.source), suppress(LocalEntryNotFoundError):
            hub.snapshot_download(
                self.source, revision=self.revision, local_files_only=True, **wanted
            )
            if any(self.folder.glob("*.safetensors")):
                return
        self.fetch_processor_folders(monitor)
        self._download(monitor, **wanted)

    def fetch_processor_folders(self, monitor: Monitor) -> None:
        """A processor keeps a second tokenizer, such as a Q-Former's, in a subfolder."""
        if self.on_hub:
            patterns = [f"{folder}/{file}" for folder in _PROCESSOR_FOLDERS for file in _FILES]
            # The Hub's client warns if nothing matches, and most models have no such folder.
            self._download(monitor, allow_patterns=["config.json", *patterns])

    def _download(self, monitor: Monitor, **patterns: Any) -> None:
        monitor.report(f"Downloading {self.source}")
        reporter = _reporter(self.source, monitor)
        with _explained(self.source):
            hub.snapshot_download(
                self.source, revision=self.revision, tqdm_class=reporter, **patterns
            )


def locate(source: str, revision: str | None) -> Checkpoint:
    """Identify a model without fetching its weights. A cached revision is kept, not updated."""
    folder = Path(source).expanduser()
    with _explained(source):
        if folder.is_dir():
            lora.check_has_base(source, folder)
            files = sorted(path for pattern in _FILES for path in folder.glob(pattern))
            digests = [_file_digest(path.resolve(), path.stat().st_mtime_ns) for path in files]
            return Checkpoint(source, fingerprint(digests), folder, on_hub=False)
        config = hub.try_to_load_from_cache(source, "config.json", revision=revision)
        if not isinstance(config, str):
            silent = _reporter(source, Monitor())
            config = hub.hf_hub_download(
                source, "config.json", revision=revision, tqdm_class=silent
            )
            # Whether there is an adapter is one of the model's settings, so it must be known now.
            with suppress(EntryNotFoundError, HfHubHTTPError):
                commit = Path(config).parent.name
                hub.hf_hub_download(source, lora.ADAPTER_CONFIG, revision=commit, tqdm_class=silent)
    snapshot = Path(config).parent
    return Checkpoint(source, snapshot.name, snapshot, on_hub=True)


@cache
def _file_digest(path: Path, _modified: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def _explained(source: str) -> Iterator[None]:
    try:
        yield
    except (StoppedError, ModelUnavailableError):
        raise
    except HFValidationError as error:
        raise ModelUnavailableError(
            f"hf/{source} is neither a folder nor a repository. Write hf/OWNER/NAME or hf/FOLDER."
        ) from error
    except Exception as error:  # The Hub's client lets its HTTP library's errors through.
        raise ModelUnavailableError(
            f"Cannot get hf/{source}: {first_line(error)}. Check the name and the connection; "
            "a gated model needs HF_TOKEN."
        ) from error


def _reporter(source: str, monitor: Monitor) -> Any:
    """A tqdm that reports to the monitor and draws nothing."""

    class Reporter(tqdm):  # type: ignore[misc]
        def __init__(self, *arguments: Any, **options: Any) -> None:
            options.pop("name", None)
            super().__init__(*arguments, **options | {"file": io.StringIO(), "disable": False})

        def update(self, amount: float | None = 1) -> None:
            super().update(amount or 0)
            if self.unit == "B" and self.total:
                label = f"Downloading {source} ({self.total / 1e6:,.0f} MB)"
                monitor.report(label, min(1, self.n / self.total))

    return Reporter
