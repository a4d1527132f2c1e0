"""Tables of results."""

from rig import Peer

type Table = list[list[str]]
"""Rows of cells, the header first."""


def beside(mlups: float, peer: Peer | None) -> list[str]:
    """Rheon's rate, lbmpy's and their ratio."""
    return [f"{mlups:.0f}", *([f"{peer.mlups:.0f} ({peer.note})", f"{mlups / peer.mlups:.2f}x"] if peer else ["", ""])]


def markdown(table: Table) -> str:
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    rows = [table[0], ["-" * width for width in widths], *table[1:]]
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)
