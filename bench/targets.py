"""The tables that hold Rheon's rates against their targets."""

from problem import Problem
from rig import Rig
from tables import Table, beside

LEAD_OVER_LBMPY = {("D3Q19", "srt"): 2.5, ("D3Q27", "cumulant"): 2.0}
CHANNEL_SHARE = 0.8
MESH_SHARE = 0.75
MESH_SET_UP_SECONDS = 5
RANKS_SHARE = 0.85


def boxes(rig: Rig) -> list[Problem]:
    return [Problem(rig.cube, *method) for method in LEAD_OVER_LBMPY]


def verdict(target: str, met: bool) -> str:
    return f"{target}, {'met' if met else 'MISSED'}"


def share(mlups: float, whole: float, target: float) -> list[str]:
    return [f"{mlups:.0f}", f"{whole:.0f}", f"{mlups / whole:.0%}", verdict(f"{target:.0%}", mlups >= target * whole)]


def shares(rig: Rig, target: float, geometry: str = "box", ranks: int = 1) -> Table:
    """Rows that compare each method's rate with that of a periodic box on one rank."""
    rows = []
    for box in boxes(rig):
        whole = rig.both(box)
        for command, mlups in rig.both(box._replace(geometry=geometry), ranks).items():
            rows.append([box.method, command, *share(mlups, whole[command], target)])
    return rows


def periodic(rig: Rig) -> Table:
    table = [["periodic box", "command", "MLUPS", "lbmpy's MLUPS", "ratio", "target"]]
    for box, lead in zip(boxes(rig), LEAD_OVER_LBMPY.values(), strict=True):
        peer = rig.lbmpy(box)
        for command, mlups in rig.both(box).items():
            target = verdict(f"{lead:g}x", mlups >= lead * peer.mlups) if peer else ""
            table.append([box.method, command, *beside(mlups, peer), target])
    return table


def channel(rig: Rig) -> Table:
    header = ["channel with a sphere", "command", "MLUPS", "periodic MLUPS", "share", "target"]
    return [header, *shares(rig, CHANNEL_SHARE, geometry="channel")]


def mesh(rig: Rig) -> Table:
    table = [["a million triangles", "MLUPS", "periodic MLUPS", "share", "target", "to the first step", "target"]]
    for box in boxes(rig):
        whole, (mlups, set_up) = rig.run(box).mlups, rig.run(box._replace(geometry="mesh"))
        prompt = verdict(f"{MESH_SET_UP_SECONDS} s", set_up < MESH_SET_UP_SECONDS)
        table.append([box.method, *share(mlups, whole, MESH_SHARE), f"{set_up:.1f} s", prompt])
    return table


def ranks(rig: Rig) -> Table:
    header = [f"{rig.threads} ranks of one thread", "command", "MLUPS", "one rank's MLUPS", "share", "target"]
    return [header, *shares(rig, RANKS_SHARE, ranks=rig.threads)]
