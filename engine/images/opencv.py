"""Imports OpenCV on first use."""

from typing import Any

from askance.engine.errors import AskanceError


def load_opencv() -> Any:
    try:
        import cv2
    except ImportError as error:
        raise AskanceError(
            f"OpenCV cannot load ({error}). Install its system libraries: "
            "`apt-get install libgl1 libglib2.0-0` on Debian and Ubuntu, "
            "`dnf install mesa-libGL glib2` on Fedora."
        ) from error
    return cv2
