"""The table and plots of docs/validation.md. The page itself keeps the rows of the checks that are not run."""

from dataclasses import dataclass
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from runs import ROOT

PAGE = ROOT / "docs/validation.md"
HEADER = [
    "| check | quantity | resolution | result | reference | error | tolerance |",
    "|---|---|---|--:|--:|--:|--:|",
]


@dataclass(frozen=True)
class Row:
    quantity: str
    resolution: str = ""
    result: str = ""
    reference: str = ""
    error: str = ""
    tolerance: str = ""
    passed: bool = True

    def markdown(self, check: str) -> str:
        tolerance = self.tolerance if self.passed else f"{self.tolerance} **missed**".strip()
        cells = [f"`{check}`", self.quantity, self.resolution, self.result, self.reference, self.error, tolerance]
        return f"| {' | '.join(cells)} |"


type Outcome = tuple[list[Row], Figure | None]


def compare(quantity: str, resolution: str, result: float, reference: float, percent: float | None = None) -> Row:
    """A result that must be within `percent` of its reference; with none, it is only reported."""
    error = 100 * (result / reference - 1)
    tolerance, passed = ("", True) if percent is None else (f"{percent:g}%", bool(abs(error) <= percent))
    return Row(quantity, resolution, f"{result:.5g}", f"{reference:.5g}", f"{error:+z.2f}%", tolerance, passed)


def at_most(quantity: str, resolution: str, error: float, limit: float | None, unit: str = "") -> Row:
    """An error, or something else that should be 0, that must not pass a limit; with none, it is only reported."""
    shown = "" if limit is None else f"{limit:g}{unit}"
    return Row(
        quantity, resolution, error=f"{error:.2g}{unit}", tolerance=shown, passed=limit is None or error <= limit
    )


def panels(title: str, *labels: tuple[str, str]) -> tuple[Figure, list[Axes]]:
    """A figure with a panel for each pair of axis labels."""
    figure = Figure(figsize=(4.2 * len(labels), 3.2), layout="constrained")
    figure.suptitle(title, fontsize="medium")
    axes = [figure.add_subplot(1, len(labels), n + 1, xlabel=x, ylabel=y) for n, (x, y) in enumerate(labels)]
    for panel in axes:
        panel.grid(alpha=0.3)
    return figure, axes


def image(check: str) -> Path:
    return PAGE.parent / f"images/validation-{check}.png"


def split(text: str, section: str) -> tuple[str, str, str]:
    """The text up to a section's first marker, between its markers, and from its second on."""
    before, begin, rest = text.partition(f"<!-- begin {section} -->\n")
    inside, end, after = rest.partition(f"<!-- end {section} -->")
    if not end:
        raise SystemExit(f"{PAGE} needs the lines <!-- begin {section} --> and <!-- end {section} -->")
    return before + begin, inside, end + after


def replace(text: str, section: str, lines: list[str]) -> str:
    before, _, after = split(text, section)
    return "\n".join([before, *lines, "", after])


def update(check: str, rows: list[Row], figure: Figure | None, order: list[str]) -> None:
    """Replaces one check's rows and plot. `order` names every check."""
    if figure is None:
        image(check).unlink(missing_ok=True)
    else:
        for panel in (panel for panel in figure.axes if panel.lines):
            panel.legend(fontsize="small")
        image(check).parent.mkdir(exist_ok=True)
        figure.savefig(image(check), dpi=100, metadata={"Software": None})

    text = PAGE.read_text(encoding="utf-8")
    old = split(text, "table")[1].splitlines()
    lines = {name: [line for line in old if line.startswith(f"| `{name}` |")] for name in order}
    lines[check] = [row.markdown(check) for row in rows]
    text = replace(text, "table", HEADER + [line for name in order for line in lines[name]])
    plots = [f"![{name}]({image(name).relative_to(PAGE.parent)})" for name in order if image(name).exists()]
    PAGE.write_text(replace(text, "plots", plots), encoding="utf-8")
