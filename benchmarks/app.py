"""Times the real command on a pseudo-terminal of 140x40, with half-block pictures.

python -m benchmarks.app [ANSWERS ...]

A key is timed from the press to the last cell of the picture that it brings.
"""

import fcntl
import os
import pty
import select
import statistics
import struct
import subprocess
import sys
import termios
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.growth import write_answers
from benchmarks.measuring import ASKANCE, measure

BARE = """
from textual.app import App
from textual.widgets import Static
class Bare(App):
    def compose(self):
        yield Static("askance")
Bare().run()
"""
STARTS, PRESSES, QUIET = 9, 30, 0.25
# What xterm says when it is asked for its features and its cell size.
ANSWERS = {b"\x1b[c": b"\x1b[?64;1;2c", b"\x1b[16t": b"\x1b[6;16;8t"}


class Terminal:
    def __init__(self, command, folder):
        self.ours, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("HHHH", 40, 140, 1120, 640))
        own = {"TERM": "xterm-256color", "COLORTERM": "truecolor", "ASKANCE_HOME": str(folder)}
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
        self.started = time.perf_counter()
        self.child = subprocess.Popen(command, cwd=folder, env=os.environ | own, **streams)
        os.close(theirs)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.child.kill()
        self.child.wait()
        os.close(self.ours)

    def read(self, seconds):
        if not select.select([self.ours], [], [], seconds)[0]:
            return b""
        chunk = os.read(self.ours, 1 << 20)
        for question, answer in ANSWERS.items():
            os.write(self.ours, answer * (question in chunk))
        return chunk

    def until(self, text):
        """Seconds since the start."""
        while text.encode() not in (chunk := self.read(60)):
            assert chunk, f"{text} never came"
        return time.perf_counter() - self.started

    def press(self, key):
        started, drawn = time.perf_counter(), None
        os.write(self.ours, key.encode())
        while chunk := self.read(QUIET if drawn else 2):
            if "▀".encode() in chunk:
                drawn = time.perf_counter() - started
        return drawn

    def settle(self):
        while self.read(1.5):
            pass

    def median(self, keys):
        times = [self.press(keys[n % len(keys)]) for n in range(PRESSES)]
        return f"{1000 * statistics.median(times):.0f} ms"


def first_frames(folder):
    times = {"bare Textual": [], "askance": [], "askance, with its first picture": []}
    for _ in range(STARTS):
        with Terminal([sys.executable, "-c", BARE], folder) as terminal:
            times["bare Textual"].append(terminal.until("askance"))
        with Terminal(ASKANCE, folder) as terminal:
            times["askance"].append(terminal.until("askance"))
            times["askance, with its first picture"].append(terminal.until("▀"))
    for name, seconds in times.items():
        print(f"first frame, {name}: {statistics.median(seconds):.3f} s")


def key_presses(folder):
    with Terminal([*ASKANCE, "grade", "--grader", "first"], folder) as terminal:
        terminal.settle()
        print("  a grade in the queue:", terminal.median("x"))
        os.write(terminal.ours, b"z" * PRESSES)
        terminal.settle()
    with Terminal(ASKANCE, folder) as terminal:
        terminal.until("▀")
        terminal.settle()
        print("  a severity step:", terminal.median("lllllhhhhh"))
        os.write(terminal.ours, b"]]]]")
        terminal.settle()
        print("  a grade in the list:", terminal.median("x"))


def main():
    with TemporaryDirectory() as scratch:
        first_frames(Path(scratch))
    for count in map(int, sys.argv[1:] or [1000, 100_000]):
        with TemporaryDirectory() as scratch:
            write_answers(Path(scratch), count)
            measure([*ASKANCE, "import", "answers.jsonl"], cwd=scratch)
            print(f"{count:,} answers")
            key_presses(Path(scratch))


if __name__ == "__main__":
    main()
