#!/usr/bin/python3
"""Scores vTrain's sweeps as listed and without their contradictions, for docs/accuracy.md.

A repair looks only at the published times, never at a prediction, and nothing is fitted to it.
Run from the top of the source tree, with the program as the argument.
"""
import csv
import json
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from itertools import permutations, product
from statistics import linear_regression, median
from typing import Any, TypeVar

NODE, MULTI = "vtrain-node", "vtrain-multi"
STEP = "measured.step_s"
FEWEST_PLANS = 4
PROJECTIONS = 1000

Row = dict[str, str]
Part = tuple[int, int, int]  # a layer's hidden size, tp and micro-batch
Parts = dict[Part, float]  # seconds for one microbatch
Key = TypeVar("Key", bound=Hashable)


def group(rows: Iterable[Row], key: Callable[[Row], Key]) -> dict[Key, list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return groups


def job_of(row: Row) -> tuple[str, ...]:
    return row["family"], row["model.name"], row["plan.gpus"], row["training.global-batch"]


def part_of(row: Row) -> Part:
    return int(row["model.hidden"]), int(row["plan.tp"]), int(row["plan.micro-batch"])


def replicas(row: Row) -> int:
    return int(row["plan.gpus"]) // int(row["plan.tp"]) // int(row["plan.pp"])


def microbatches(row: Row) -> int:
    return int(row["training.global-batch"]) // replicas(row) // int(row["plan.micro-batch"])


def slope(rows: list[Row]) -> float:
    """What one more layer adds to the step."""
    return linear_regression([int(row["model.layers"]) for row in rows],
                             [float(row[STEP]) for row in rows]).slope


def find_parts(rows: list[Row]) -> Parts:
    """With no pipeline, a layer adds its part for each microbatch, and its share of the step's end,
    which is the same for any micro-batch."""
    flat = group((row for row in rows if row["family"] == NODE and row["plan.pp"] == "1"),
                 lambda row: (part_of(row), replicas(row), microbatches(row)))
    added = {key: slope(models) for key, models in flat.items() if len(models) > 1}
    ends = {(part[:2], dp): 2 * seconds - added[part, dp, 2 * count]
            for (part, dp, count), seconds in added.items() if (part, dp, 2 * count) in added}
    estimates = defaultdict(list)
    for (part, dp, count), seconds in added.items():
        if (part[:2], dp) in ends:
            estimates[part].append((seconds - ends[part[:2], dp]) / count)
    return {part: median(values) for part, values in estimates.items()}


def does_less(one: Part, other: Part) -> bool:
    """Micro-batch 1 at tp 8 may be slower than larger ones: it cannot use the fused softmax."""
    (hidden, tp, size), (other_hidden, other_tp, other_size) = one, other
    return (tp == other_tp and hidden <= other_hidden and size <= other_size
            and not (tp == 8 and size == 1 < other_size))


def raised(parts: Parts) -> Parts:
    return {part: max(parts[less] for less in parts if does_less(less, part)) for part in parts}


def lowered(parts: Parts) -> Parts:
    return {part: min(parts[more] for more in parts if does_less(part, more)) for part in parts}


def nearest_in_order(parts: Parts) -> Parts:
    """Isotonic regression, by Dykstra's projections."""
    result = dict(parts)
    pushes = {pair: 0.0 for pair in permutations(parts, 2) if does_less(*pair)}
    for _, (less, more) in product(range(PROJECTIONS), pushes):
        push = max((result[less] - result[more]) / 2, -pushes[less, more])
        pushes[less, more] += push
        result[less] -= push
        result[more] += push
    return result


def with_parts(rows: list[Row], repair: Callable[[Parts], Parts]) -> list[Row]:
    """Sums the node rows again. Under 1F1B a stage's layers run m + pp - 1 times in turn."""
    parts = find_parts(rows)
    repaired = repair(parts)

    def summed(row: Row) -> Row:
        pp, part = int(row["plan.pp"]), part_of(row)
        uses = (microbatches(row) + pp - 1) * int(row["model.layers"]) / pp
        return row | {STEP: str(float(row[STEP]) + uses * (repaired[part] - parts[part]))}

    return [summed(row) if row["family"] == NODE else row for row in rows]


def without_peaks(rows: list[Row]) -> list[Row]:
    """A larger micro-batch trades fewer launches for a longer bubble, so none should be slower than
    both a smaller and a larger one. Such a measured row is lowered to the slower of the two."""
    series = group(rows, lambda row: (job_of(row), row["plan.tp"], row["plan.pp"]))

    def flattened(row: Row) -> Row:
        size = int(row["plan.micro-batch"])
        times = {int(other["plan.micro-batch"]): float(other[STEP])
                 for other in series[job_of(row), row["plan.tp"], row["plan.pp"]]}
        return row | {STEP: str(max(min(times[other] for other in times if other <= size),
                                    min(times[other] for other in times if other >= size)))}

    return [flattened(row) if row["family"] == MULTI else row for row in rows]


def with_node_settings(rows: list[Row], settings: Row) -> list[Row]:
    return [row | settings if row["family"] == NODE else row for row in rows]


def errors_of(program: str, rows: list[Row]) -> Any:
    with tempfile.NamedTemporaryFile("w", suffix=".csv", newline="") as table:
        writer = csv.DictWriter(table, list(dict.fromkeys(key for row in rows for key in row)))
        writer.writeheader()
        writer.writerows(rows)
        table.flush()
        report = subprocess.check_output([program, "batch", table.name, "--format", "json"])
    return json.loads(report)["errors"]


def main(program: str) -> None:
    with open("scenarios/measured/sweeps.csv", newline="") as table:
        rows = [row for row in csv.DictReader(table) if row["family"] in (NODE, MULTI)]
    in_order = with_parts(rows, nearest_in_order)
    on_80_gb = {"node.gpu": "a100-80gb-sxm"}
    tables = {
        "As listed": rows,
        "Node rows on the 80 GB A100, which they may have used": with_node_settings(rows, on_80_gb),
        "Node rows without recomputation, and with `host-speed=70%`":
            with_node_settings(rows, {"plan.recompute": "none", "software.host-speed": "70%"}),
        "Parts put in order, by the least change in squares": in_order,
        "The same, by raising parts only": with_parts(rows, raised),
        "The same, by lowering parts only": with_parts(rows, lowered),
        "Peaks flattened": without_peaks(rows),
        "Peaks flattened, and parts in order by least squares": without_peaks(in_order),
        "The same, on the 80 GB A100": with_node_settings(without_peaks(in_order), on_80_gb),
    }
    print("| The rows | Error of the node rows | Pairs in order | Regret |\n|---|--:|--:|--:|")
    for name, table_rows in tables.items():
        jobs = [job for job in group(table_rows, job_of).values() if len(job) >= FEWEST_PLANS]
        errors = errors_of(program, [row for job in jobs for row in job])
        node = next(family for family in errors["step"]["families"] if family["family"] == NODE)
        right = errors["ranking"]["right"] / errors["ranking"]["pairs"]
        print(f"| {name} | {node['mean']:.1%} | {right:.1%} | {errors['regret']['mean']:.1%} |")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(f"usage: {sys.argv[0]} build/tools/railyard")
    main(sys.argv[1])
