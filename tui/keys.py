"""Key bindings with names, so that one declaration serves footer, help, palette and remapping."""

import re
import tomllib
from importlib import import_module
from pathlib import Path
from pkgutil import walk_packages

from textual.binding import Binding

from askance import tui
from askance.engine.errors import AskanceError, unknown
from askance.tui.folders import config_folder

_DECLARED: dict[str, Binding] = {}


def key(
    keys: str,
    action: str,
    label: str = "",
    meaning: str = "",
    *,
    name: str = "",
    display: str | None = None,
    priority: bool = False,
) -> Binding:
    """With a `label` it is in the footer, and with a label or a `meaning` in help and palette."""
    name = name or "_".join(re.findall(r"\w+", action.rpartition(".")[2]))
    binding = Binding(
        keys, action, label or meaning, bool(label), display, priority, meaning, id=name
    )
    _DECLARED.setdefault(name, binding)
    return binding


def declared_keys() -> dict[str, Binding]:
    for module in walk_packages(tui.__path__, f"{tui.__name__}."):
        import_module(module.name)
    return dict(sorted(_DECLARED.items()))


def keymap_file() -> Path:
    return config_folder() / "keys.toml"


def read_keymap() -> dict[str, str]:
    path = keymap_file()
    if not path.exists():
        return {}
    try:
        keymap = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        declared = declared_keys()
        for name, keys in keymap.items():
            if name not in declared:
                raise unknown("action", name, declared)
            if not isinstance(keys, str) or not all(each.strip() for each in keys.split(",")):
                raise AskanceError(f'Write its keys as text, such as {name} = "y,ctrl+y".')
    except (tomllib.TOMLDecodeError, UnicodeDecodeError, AskanceError) as error:
        raise AskanceError(f"{path}: {error}") from error
    return {
        name: keys.replace(" ", "") for name, keys in keymap.items() if keys != declared[name].key
    }
