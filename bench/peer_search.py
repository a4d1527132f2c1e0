"""Time one peer on an npy file of points, and print its best seconds and a check as JSON.

Starting Python, reading the file and a first small run are left out, and nothing is written.
"""

import json
import sys
import time
from typing import Any

import dbscan
import numpy as np
import quitefastmst
from points import linking_length

path, task, min_points, repeats = sys.argv[1], sys.argv[2], int(sys.argv[3]), int(sys.argv[4])
points = np.load(path)


def run(some: Any) -> Any:
    if task == "knn":
        # It leaves the point itself out.
        return quitefastmst.knn_euclid(some, 9)[0][:, -1]
    if task == "emst":
        return quitefastmst.mst_euclid(some)[0]
    return dbscan.DBSCAN(some.astype(np.float64), linking_length(len(points)), min_points)[0]


run(points[:5000].copy())
seconds = []
for _ in range(repeats):
    start = time.perf_counter()
    result = run(points)
    seconds.append(time.perf_counter() - start)
check = (result < 0 if task == "dbscan" else result).sum(dtype=np.float64)
print(json.dumps({"seconds": min(seconds), "check": float(check)}))
