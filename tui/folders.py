"""Where the app keeps what belongs to a person, and not to a study."""

import os
from pathlib import Path

import platformdirs


def config_folder() -> Path:
    return Path(os.getenv("ASKANCE_HOME") or platformdirs.user_config_dir("askance"))


def state_folder() -> Path:
    return Path(os.getenv("ASKANCE_HOME") or platformdirs.user_state_dir("askance"))
