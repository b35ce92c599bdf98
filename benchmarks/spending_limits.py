"""What servers that misreport their usage really bill, with a fifth of the requests failing.

python -m benchmarks.spending_limits
"""

import os
import random
import re
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

from benchmarks.measuring import ASKANCE
from tests.support.scripted import pixels
from tests.support.vendors import Raw, Vendors, chat, error

IMAGES, MAX_COST, FAULT_SHARE = 100, 0.5, 0.2
INPUT_PRICE, OUTPUT_PRICE = 10, 30
IMAGE_TOKENS, TEXT_TOKENS, REPLY_TOKENS = 400, 45, 50
INPUT_TOKENS = IMAGE_TOKENS + TEXT_TOKENS
REPLY = "The picture is noisy, but it seems to show a small animal. " * 3 + "A cat (80%)"


def scaled(share):
    return lambda reasoning: {
        "prompt_tokens": int(share * INPUT_TOKENS),
        "completion_tokens": int(share * (REPLY_TOKENS + reasoning)),
    }


def without_the_image(reasoning):
    return {"prompt_tokens": TEXT_TOKENS, "completion_tokens": REPLY_TOKENS + reasoning}


def reasoning_apart(reasoning):
    return scaled(1)(0) | {"total_tokens": INPUT_TOKENS + REPLY_TOKENS + reasoning}


# What each server reports, and the most tokens of hidden reasoning that it bills for a reply.
SERVERS = {
    "the truth": (scaled(1), 0),
    "nothing": (lambda reasoning: None, 900),
    "zeros": (scaled(0), 900),
    "a tenth": (scaled(0.1), 900),
    "half": (scaled(0.5), 900),
    "no image tokens": (without_the_image, 900),
    "reasoning only in the total": (reasoning_apart, 900),
    "the same, far past the token limit": (reasoning_apart, 8000),
    "all but its hidden reasoning": (lambda reasoning: scaled(1)(0), 900),
}


class Biller:
    """It bills every request but those that it turns away, so lost replies too."""

    def __init__(self, report, most_reasoning):
        self.report, self.most_reasoning = report, most_reasoning
        self.random = random.Random(0)
        self.dollars = 0

    def respond(self, call):
        reasoning = self.random.randint(self.most_reasoning // 2, self.most_reasoning)
        reply = chat({"content": REPLY})
        reply.body["usage"] = self.report(reasoning)
        if self.random.random() < FAULT_SHARE:
            refusal = error(call.vendor, 503)
            stall, cut = Raw(200, {}, delay=2), Raw(200, reply.body, cut=True)
            if (reply := self.random.choice([refusal, stall, cut])) is refusal:
                return reply
        output = REPLY_TOKENS + reasoning
        self.dollars += (INPUT_TOKENS * INPUT_PRICE + output * OUTPUT_PRICE) / 1e6
        return reply


def billed(server, folder, biller, *flags):
    """The bill of one run on a new study, and the most that the run announced."""
    server.respond = biller.respond
    with TemporaryDirectory() as scratch:
        command = [*ASKANCE, "run", "--dataset", folder, "--question", "What?", "--yes"]
        command += ["--severity", "0", "--timeout", "1", "--model", "compatible/a"]
        command += ["--price", f"{INPUT_PRICE},{OUTPUT_PRICE}", *flags]
        environment = os.environ | server.environment
        ended = subprocess.run(
            command, cwd=scratch, env=environment, capture_output=True, text=True
        )
    announced = re.search(r"at most (\$[\d.]+\d)", ended.stderr)[1]
    return f"${biller.dollars:.2f} of {announced}"


def main():
    with Vendors(keeps_calls=False) as server, TemporaryDirectory() as folder:
        for number in range(IMAGES):
            image = Image.fromarray(pixels(number, 16, 12))
            image.resize((640, 480), Image.Resampling.NEAREST).save(Path(folder, f"{number}.png"))
        for name, habits in SERVERS.items():
            capped = billed(server, folder, Biller(*habits), "--max-cost", str(MAX_COST))
            uncapped = billed(server, folder, Biller(*habits), "--max-tokens", "1000")
            print(f"reports {name}: {capped} with --max-cost, {uncapped} without", flush=True)


if __name__ == "__main__":
    main()
