"""The real command, on pseudo-terminals that misbehave."""

import fcntl
import os
import pty
import select
import struct
import subprocess
import sys
import termios
import time

import pytest

# As a compiled library does, this writes past Python's streams while the app is on screen.
NOISY = """
import os, warnings
from askance.cli.main import main
from askance.tui.steps.explore import ExploreStep
enter = ExploreStep.enter
def noisily(self):
    os.write(2, b"NOISE"), os.write(1, b"NOISE"), warnings.warn("NOISE")
    enter(self)
ExploreStep.enter = noisily
main()
"""


def on_terminal(command, size=(24, 80), redirected=False, answer=b"", **environment):
    """The exit code and all output. It presses q once a picture's ladder is there."""
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("HHHH", *size, size[1] * 8, size[0] * 16))
    child = subprocess.Popen(
        [sys.executable, *command],
        stdin=subprocess.DEVNULL if redirected else theirs,
        stdout=theirs,
        stderr=theirs,
        env=os.environ | {"TERM": "xterm-256color", "TMUX": ""} | environment,
    )
    output, deadline, ready_at = b"", time.monotonic() + 60, None
    while child.poll() is None or select.select([ours], [], [], 0)[0]:
        assert time.monotonic() < deadline, output[-2000:]
        if select.select([ours], [], [], 0.05)[0]:
            output += (chunk := os.read(ours, 1 << 16))
            if b"\x1b[c" in chunk:
                os.write(ours, answer)
        if b"not asked yet" in output and ready_at is None:
            ready_at = time.monotonic()
        if ready_at and time.monotonic() > ready_at + 1.5:
            os.write(ours, b"q")
    os.close(ours), os.close(theirs)
    return child.returncode, output


def test_a_silent_terminal_gets_half_blocks_and_no_library_tears_them():
    code, output = on_terminal(["-c", NOISY])
    assert code == 0 and "▀".encode() in output
    assert b"NOISE" not in output and b"Traceback" not in output


@pytest.mark.parametrize(
    ("options", "sign"),
    [
        ({"answer": b"\x1b[?62;4c"}, b"\x1bP0"),
        ({"ASKANCE_GRAPHICS": "kitty"}, b"a=p,"),
        ({"answer": b"\x1b[?62;4c", "ASKANCE_GRAPHICS": "blocks"}, "▀".encode()),
        ({"answer": b"\x1b[?62;4c", "TMUX": "no-such-socket,1,0"}, "▀".encode()),
    ],
)
def test_graphics_follow_the_terminal_unless_overridden(options, sign):
    code, output = on_terminal(["-m", "askance.cli"], **options)
    assert code == 0 and sign in output


@pytest.mark.parametrize(
    ("options", "reason"),
    [({"size": (0, 0)}, b"stty"), ({"redirected": True}, b"needs a terminal")],
)
def test_an_unusable_terminal_is_refused_in_one_line(options, reason):
    code, output = on_terminal(["-m", "askance.cli"], **options)
    assert code == 1 and reason in output and output.count(b"\n") == 1 and b"\x1b" not in output


def test_a_file_that_is_no_study_ends_the_app_with_its_cause(tmp_path):
    (tmp_path / "askance.db").write_text("notes " * 100)
    code, output = on_terminal(["-m", "askance.cli"])
    assert code == 1 and b"not an askance study" in output and b"Traceback" not in output
