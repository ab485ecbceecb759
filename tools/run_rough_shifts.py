"""Runs simulated rough shifts against the real engine, and prints the story of each that fails.

python -m tools.run_rough_shifts --seeds 10000
python -m tools.run_rough_shifts --first 1000000 --seeds 500   # These have welds.
python -m tools.run_rough_shifts --replay 1234
"""

import argparse
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

from tqdm import tqdm

from tools.rough_line.story import run_seed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, default=10_000, help="how many shifts to run")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--jobs", type=int, help="how many processes; default: one for each core")
    parser.add_argument("--replay", type=int, metavar="SEED", help="print one shift's story")
    options = parser.parse_args()
    if options.replay is not None:
        result = run_seed(options.replay)
        print(result.story)
        return int(bool(result.complaints))

    seeds = range(options.first, options.first + options.seeds)
    counts: Counter[str] = Counter()
    broken_rules: Counter[str] = Counter()
    failed = 0
    with ProcessPoolExecutor(options.jobs) as pool:
        for result in tqdm(pool.map(run_seed, seeds, chunksize=5), total=len(seeds), disable=None):
            counts.update(result.counts)
            if result.complaints:
                failed += 1
                broken_rules.update({complaint.rule for complaint in result.complaints})
                print(result.story, end="\n\n", flush=True)
    print(f"{len(seeds) - failed} of {len(seeds)} simulated shifts pass.")
    for rule, count in broken_rules.most_common():
        print(f"  Shifts that fail with '{rule}': {count}")
    for name, count in counts.items():
        print(f"  {name.capitalize()}: {count}")
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main())
