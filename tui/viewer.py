"""Hands a picture to the desktop's own viewer, since half-blocks average noise away."""

import os
import shutil
import subprocess
import sys
import tempfile

from askance.engine.images.picture import Picture


def open_in_viewer(picture: Picture) -> str:
    """Returns what to tell the user."""
    try:
        with tempfile.NamedTemporaryFile(prefix="askance-", suffix=".png", delete=False) as file:
            file.write(picture.to_png())
    except OSError as error:
        return f"Cannot save the picture: {error.strerror}."
    has_desktop = sys.platform != "linux" or os.getenv("DISPLAY") or os.getenv("WAYLAND_DISPLAY")
    opener = shutil.which({"darwin": "open", "win32": "explorer"}.get(sys.platform, "xdg-open"))
    if not (has_desktop and opener):
        return f"There is no desktop here. The picture is saved as {file.name}"
    silent = subprocess.DEVNULL
    subprocess.Popen([opener, file.name], stdin=silent, stdout=silent, stderr=silent)
    return f"Opening {file.name}"
