"""Prints how often each kind of figure holds the truth, raises a false alarm or finds an effect.

python -m benchmarks.simulation [--studies 1000] [--images 12,40,200] [--only PATTERN] [--each]
"""

import re
from argparse import ArgumentParser
from collections import defaultdict

from benchmarks.simulation.scenarios import SCENARIOS
from benchmarks.simulation.tallying import simulate

# A rate over fewer studies than this says too little. They are those that gave an interval.
FEWEST_STUDIES = 100


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=1000)
    parser.add_argument("--images", default="12,40,200")
    parser.add_argument("--only", default="", help="a regular expression for the scenarios")
    parser.add_argument("--each", action="store_true", help="each scenario, and not the worst")
    options = parser.parse_args()
    sizes = [int(each) for each in options.images.split(",")]
    rates = defaultdict(lambda: defaultdict(list))
    for name, scenario in SCENARIOS.items():
        for images in sizes if re.search(options.only, name) else ():
            for (kind, figure, where), hits in simulate(scenario, images, options.studies).items():
                named = options.each or kind == "found"
                label = f"{figure}: {name} {where}".strip() if named else figure
                if len(hits) >= min(FEWEST_STUDIES, options.studies / 2):
                    rates[kind, label][images].append(sum(hits) / len(hits))
    for kind, worst in {"coverage": min, "false alarms": max, "found": min}.items():
        print(f"\n| {kind.capitalize()} | {' | '.join(f'{n} images' for n in sizes)} |")
        print("|---" * (1 + len(sizes)) + "|")
        for (own, label), by_size in rates.items():
            if own == kind:
                cells = [f"{worst(by_size[n]):.1%}" if by_size[n] else "–" for n in sizes]
                print(f"| {label} | {' | '.join(cells)} |")


main()
