"""Charts quality against speed, from what `dragoman evaluate --json` printed with the teacher first."""

import argparse
import json
from pathlib import Path

from matplotlib.figure import Figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("chart", type=Path, help="a PNG to write")
    arguments = parser.parse_args()
    teacher, *students = map(json.loads, arguments.results.read_text().splitlines())

    figure = Figure(figsize=(10, 4.5), layout="constrained")
    alone, bulk = figure.subplots(1, 2, sharey=True)
    for number, row in enumerate([teacher, *students]):
        name = Path(row["setting"].removeprefix("model=")).name if number else "teacher"
        style = {
            "marker": "osD^"[number % 4],
            "linestyle": "",
            "color": f"C{number % 10}" if number else "black",
        }
        alone.plot(teacher["p50_ms"] / row["p50_ms"], row["chrf"], label=name, **style)
        bulk.plot(row["lines_per_second"] / teacher["lines_per_second"], row["chrf"], **style)
    alone.set(ylabel="chrF")
    for axes, work in (alone, "on one sentence"), (bulk, "in bulk"):
        axes.set(xlabel=f"Times the teacher's speed, {work}")
        axes.grid(alpha=0.3)
    figure.legend(loc="outside right upper", frameon=False)
    figure.savefig(arguments.chart, dpi=100)


if __name__ == "__main__":
    main()
