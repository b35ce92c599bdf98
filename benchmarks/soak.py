"""10,000 trials with a fifth of the requests failing, and the process killed 20 times.

Then the spending limits, against servers that report less than they bill.

python -m benchmarks.soak
"""

import hashlib
import os
import random
import subprocess
import time
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from askance.engine import Study
from benchmarks import spending_limits
from benchmarks.measuring import ASKANCE
from tests.support.scripted import write_images
from tests.support.vendors import MODELS, Raw, Say, Vendors, error

IMAGES, CONDITIONS, KILLS, FAULT_SHARE, CONCURRENCY = 500, 5, 20, 0.2, 8
TRIALS = IMAGES * CONDITIONS * len(MODELS)


class Ledger:
    """The server's view. Each good reply is numbered, so a stored answer names its request."""

    def __init__(self):
        self.random = random.Random(0)
        self.replied = []
        self.faults = Counter()
        self.committed = set()
        self.asked_after_commit = 0

    def respond(self, call):
        trial = hashlib.sha256(call.raw).digest()
        self.asked_after_commit += trial in self.committed
        if self.random.random() >= FAULT_SHARE:
            self.replied.append(trial)
            return Say(f"{len(self.replied) - 1} (80%)", delay=self.random.uniform(0, 0.03))
        faults = {
            "429": error(call.vendor, 429, retry_after="0.05"),
            "5xx": error(call.vendor, self.random.choice([500, 502, 503])),
            "stall": Raw(200, {}, delay=3),
            "cut": Raw(200, {"half": "a reply"}, cut=True),
            "malformed": Raw(200, b'{"id": '),
        }
        kind = self.random.choice(list(faults))
        self.faults[kind] += 1
        return faults[kind]


def main():
    ledger, moments, seen = Ledger(), random.Random(1), {}
    with Vendors(keeps_calls=False) as server, TemporaryDirectory() as scratch:
        server.respond = ledger.respond
        write_images(Path(scratch, "set"), IMAGES)
        command = [*ASKANCE, "run", "--dataset", "set", "--question", "What?", "--yes"]
        command += ["--corruption", "gaussian_noise", "--severity", "0-4", "--timeout", "2"]
        command += ["--model", ",".join(MODELS.values()), "--concurrency", str(CONCURRENCY)]
        options = {"cwd": scratch, "env": os.environ | server.environment}

        def stored():
            with Study(Path(scratch, "askance.db")) as study:
                rows = [row for row in study.rows() if row["outcome"] != "failed"]
            return {row["trial"]: int(row["answer"]) for row in rows}

        for moment in sorted(moments.sample(range(1, TRIALS), KILLS)):
            with subprocess.Popen(command, stderr=subprocess.DEVNULL, **options) as process:
                resumed_at = len(ledger.replied)
                while len(ledger.replied) <= max(moment, resumed_at) and process.poll() is None:
                    time.sleep(0.005)
                process.kill()
            time.sleep(0.2)
            seen = stored() | seen
            ledger.committed = {ledger.replied[number] for number in seen.values()}
        last_runs = 1
        while subprocess.run(command, stderr=subprocess.DEVNULL, **options).returncode == 3:
            last_runs += 1
        final = stored()

    print(f"trials {TRIALS:,}, stored {len(final):,}, runs after the last kill {last_runs}")
    print(f"faults {ledger.faults.total():,}: {dict(ledger.faults)}")
    print(f"committed answers lost or changed: {sum(final.get(t) != n for t, n in seen.items())}")
    print(f"committed trials asked again: {ledger.asked_after_commit}")
    most = KILLS * CONCURRENCY * len(MODELS)
    print(f"good replies repeated: {len(ledger.replied) - len(final)} (at most {most} in flight)")


if __name__ == "__main__":
    main()
    spending_limits.main()
