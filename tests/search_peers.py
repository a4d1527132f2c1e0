"""Runs `rheon search` in the current folder, and compares its files with SciPy's and scikit-learn's answers."""

import subprocess
import sys

import numpy as np
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist
from sklearn.cluster import DBSCAN, HDBSCAN
from sklearn.metrics import adjusted_rand_score

binary, device, count = sys.argv[1], sys.argv[2], int(sys.argv[3])


def search(command, *names):
    subprocess.run([binary, "search", *command.split(), "--out", "out", "--device", device], check=True)
    return [np.load(f"out/{name}.npy") for name in names]


random = np.random.default_rng(7)
for dimensions, dtype, tolerance in [(3, np.float32, 1e-6), (2, np.float64, 1e-14)]:
    centres, widths = random.random((6, dimensions)), np.geomspace(0.004, 0.03, 6)[:, None]
    clump = random.integers(6, size=count)
    points = (centres[clump] + widths[clump] * random.normal(size=(count, dimensions))) % 1
    points[::5] = random.random(points[::5].shape)
    points, queries = points.astype(dtype), random.random((50, dimensions)).astype(dtype)
    np.save("points.npy", points)
    np.save("queries.npy", queries)

    for options, period, asked in [("", None, points), ("--period 1 --queries queries.npy", 1, queries)]:
        tree = KDTree(points, boxsize=period)
        indices, distances = search(f"knn points.npy --k 10 {options}", "indices", "distances")
        exact_distances, exact_indices = tree.query(asked, 10)
        np.testing.assert_allclose(distances, exact_distances, rtol=tolerance, atol=1e-15)
        assert np.mean(indices == exact_indices) > 0.999
        indices, offsets = search(f"radius points.npy --radius 0.03 {options}", "indices", "offsets")
        rows = [sorted(row) for row in np.split(indices, offsets[1:-1])]
        assert rows == list(tree.query_ball_point(asked, 0.03, return_sorted=True))

    for eps, min_points in [(0.01, 2), (0.02, 10)]:
        (labels,) = search(f"dbscan points.npy --eps {eps} --min-points {min_points}", "labels")
        exact = DBSCAN(eps, min_samples=min_points).fit_predict(points)
        assert exact.max() > 1
        np.testing.assert_array_equal(labels, exact)

    edges, weights = search("emst points.npy", "edges", "weights")
    lengths = cdist(points, points)
    exact = minimum_spanning_tree(lengths)
    np.testing.assert_allclose(weights, np.sort(exact.data), rtol=tolerance)
    np.testing.assert_allclose(weights, np.linalg.norm(points[edges[:, 0]] - points[edges[:, 1]], axis=1), rtol=1e-6)

    # With one point to a core no edges tie. With more, scikit-learn's own clusters depend on how its sort orders the
    # ties, and so on the processor; the tree's weights do not.
    for min_points, agreement in [(1, 1), (8, 0.98)]:
        command = f"hdbscan points.npy --min-cluster-size 15 --min-points {min_points}"
        labels, weights = search(command, "labels", "weights")
        cores = np.sort(lengths)[:, min_points - 1]
        tree = minimum_spanning_tree(np.triu(np.maximum(lengths, np.maximum.outer(cores, cores)), 1))
        np.testing.assert_allclose(weights, np.sort(tree.data), rtol=tolerance)
        exact = HDBSCAN(15, min_points, copy=True).fit_predict(points)
        assert exact.max() > 1
        assert adjusted_rand_score(labels, exact) >= agreement
