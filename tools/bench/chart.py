#!/usr/bin/python3
"""Draws the large kernels' speed from the table of `kiln-bench kernels`. Usage: chart.py TABLE.md CHART.svg"""

import sys
from pathlib import Path

import matplotlib.pyplot as plot


def read_speeds(markdown: str) -> dict[str, float]:
    """From each table that has the columns Kernel, Size and Default."""
    speeds: dict[str, float] = {}
    header: list[str] = []
    for line in markdown.splitlines():
        cells = [cell.strip() for cell in line.strip().strip("|").split("|")] if line.startswith("|") else []
        if not cells or not header:
            header = cells
            continue
        row = dict(zip(header, cells))
        if row.get("Size") == "large" and "Default" in row and not row["Kernel"].startswith("*"):
            speeds[row["Kernel"]] = float(row["Default"])
    return speeds


def draw(speeds: dict[str, float], path: str) -> None:
    names = sorted(speeds, key=speeds.__getitem__)
    plot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "kiln"})
    figure, axes = plot.subplots(figsize=(7, 1 + 0.3 * len(names)), layout="constrained")
    axes.bar_label(axes.barh(names, [speeds[name] for name in names], color="#c8553d"), fmt="%.2f", padding=3)
    axes.axvline(1, color="#444444", linewidth=1)
    axes.set_xlabel("Speed at default settings, with nvcc -O3 as 1")
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    found = read_speeds(Path(sys.argv[1]).read_text(encoding="utf-8-sig"))
    if not found:
        sys.exit(f"{sys.argv[1]} has no table of kernel times")
    draw(found, sys.argv[2])
