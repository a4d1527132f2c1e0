"""Random tables and cuts, and what pandas makes of them.

select_peers.py write SEED    leaves in/*.h5 and cuts.toml
select_peers.py check SEED RESULT...    each is a report, with its file of rows beside it
select_peers.py check-joined SEED FILE
"""

import json
import operator
import random
import sys
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pyarrow.parquet

KEYS = ["run", "evt", "sub"]
MAIN, EXTRA, TRACKS, SPILLS, NONE = "rec.slc", "rec.sel.id", "rec.trk.kalman", "spill", "rec.none"
BIG = 2**63 + 2**40
LAYOUTS = [
    {},
    {"compression": "gzip"},
    {"compression": "gzip", "shuffle": True},
    {"compression": "gzip", "shuffle": True, "fletcher32": True},
    {"compression": "lzf"},
]
COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    "=": operator.eq,
    "!=": operator.ne,
    ">=": operator.ge,
    ">": operator.gt,
}


def floats(generator, count, kind):
    return np.where(generator.random(count) < 0.1, np.nan, generator.integers(-20, 21, count) / 10).astype(kind)


def make_tables(generator, slices, is_wide):
    """Some slices have no record, some records no extra row, and a few very many tracks."""
    runs = generator.choice([5, 6, 2**31, BIG] if is_wide else [5, 6, 9], slices).astype("u8")
    events = generator.integers(-slices // 8 - 1, slices // 8 + 1, slices) * (2**40 if is_wide else 1)
    keys = pd.DataFrame({"run": runs, "evt": events, "sub": generator.integers(0, 4, slices).astype("u2")})
    keys = keys.drop_duplicates().sort_values(KEYS)

    def some(rows, share):
        return rows[generator.random(len(rows)) < share].reset_index(drop=True)

    main, extra, spills = some(keys, 0.8), some(keys, 0.7), some(keys[KEYS[:2]].drop_duplicates(), 0.9)
    each = generator.poisson(1.5, len(keys)) + 40_000 * (generator.random(len(keys)) < 3e-5)
    tracks = keys.iloc[np.repeat(np.arange(len(keys)), each)].reset_index(drop=True)
    main["calE"], main["pos.z"] = floats(generator, len(main), "f4"), floats(generator, len(main), "f8")
    main["hits"] = generator.integers(-3, 4, len(main)).astype("i1")
    main["id"] = np.uint64(BIG) + generator.integers(0, 5, len(main)).astype("u8")
    main["good"] = generator.random(len(main)) < 0.5
    main["map[0]"], main["map[1]"], main["map[2]"] = generator.integers(0, 4, (3, len(main))).astype("u2")
    main["label"] = generator.choice(["nue", "a, b", "μ"], len(main))
    extra["score"], extra["kind"] = floats(generator, len(extra), "f4"), generator.integers(-2, 3, len(extra))
    tracks["len"], tracks["n"] = floats(generator, len(tracks), "f4"), generator.integers(0, 3, len(tracks), "u4")
    spills["pot"] = generator.random(len(spills))
    return {MAIN: main, EXTRA: extra, TRACKS: tracks, SPILLS: spills, NONE: tracks[:0]}


def make_files(seed):
    """One large file, or several of which some are empty and all use the same keys."""
    generator = np.random.default_rng(seed)
    sizes = [[90_000], [3000, 0, 40, 25_000, 1], [4]][seed % 3]
    return [make_tables(generator, size, seed % 2 == 1) for size in sizes]


def store(path, tables, choose):
    with h5py.File(path, "w") as file:
        for table, frame in tables.items():
            columns = {name: frame[name].to_numpy() for name in frame if "[" not in name}
            if table == MAIN:
                columns["map"] = frame[["map[0]", "map[1]", "map[2]"]].to_numpy()
                encoded = [label.encode() for label in columns["label"]]
                columns["label"] = np.array(encoded, choose.choice(["S6", h5py.string_dtype()]))
            for name, values in columns.items():
                is_number = values.dtype.kind in "iuf"
                if values.ndim == 1 and choose.random() < 0.5:
                    values = values[:, None]
                if is_number and choose.random() < 0.1:
                    values = values.astype(values.dtype.newbyteorder(">"))
                layout = dict(choose.choice(LAYOUTS) if is_number else {})
                if layout:
                    across = [choose.randint(1, side) for side in values.shape[1:]]
                    layout["chunks"] = (choose.choice([128, 1000, 4096, 30_000]), *across)
                    layout["maxshape"] = (None, *values.shape[1:])
                file.create_dataset(f"{table}/{name}", data=values, **layout)


class Joined:
    """One file's records, with what is looked up for them, and their tracks."""

    def __init__(self, tables):
        records = tables[MAIN].merge(tables[EXTRA], on=KEYS, how="left").merge(tables[SPILLS], on=KEYS[:2], how="left")
        self.records = records.assign(record=np.arange(len(records)))
        self.pairs = {name: self.records.merge(tables[name], on=KEYS) for name in (TRACKS, NONE)}

    def reduce(self, table, how, value, keep, if_none):
        pairs = self.pairs[table]
        groups = pairs.assign(value=value(self, pairs))[keep(self, pairs)].groupby("record")["value"]
        reduced = groups.first(skipna=False) if how == "first" else groups.agg(how)
        return reduced.reindex(self.records["record"], fill_value=if_none).to_numpy()


class Terms:
    """A term is its text, and a function from a file and some of its records or pairs to a value for each."""

    def __init__(self, choose):
        self.choose = choose

    def column(self, table):
        if table and self.choose.random() < 0.7:
            text, name = self.choose.choice([(f"{table}.{name}", name) for name in ("len", "n")])
        else:
            own = [(name, name) for name in ("calE", "pos.z", "hits", "map[1]")]
            others = [(f"{EXTRA}.score", "score"), (f"{EXTRA}.kind", "kind"), (f"{SPILLS}.pot", "pot")]
            text, name = self.choose.choice([*own, (f"{MAIN}.calE", "calE"), *others])
        return text, lambda _, rows: rows[name].to_numpy()

    def reduction(self, how, depth):
        table = self.choose.choice([TRACKS, TRACKS, TRACKS, NONE])
        name = self.choose.choice(["len", "n"])
        text, value = f"{table}.{name}", lambda _, rows: rows[name].to_numpy()
        if how in ("any", "all", "count"):
            text, value = self.compared((text, value), self.number(table, depth))
        where, keep = "", lambda _, rows: np.ones(len(rows), bool)
        if self.choose.random() < 0.3:
            condition, keep = self.condition(table, depth)
            where = f" filter (where {condition})"
        in_pandas, if_none = {"any": ("any", False), "all": ("all", True), "count": ("sum", 0)}.get(how, (how, np.nan))

        def widened(joined, rows):
            return value(joined, rows).astype("f8") if how == "sum" else value(joined, rows)

        def evaluate(joined, rows):
            reduced = joined.reduce(table, in_pandas, widened, keep, 0 if how == "sum" else if_none)
            return reduced[rows["record"].to_numpy()]

        return f"{how}({text}){where}", evaluate

    def number(self, table, depth):
        kind = self.choose.choice(["column", "column", "literal", "reduction", "scaled", "abs"][: 6 if depth else 3])
        if kind == "literal":
            number = self.choose.choice([0, 1, -1, 2, 0.1, -0.7, 1.5, 300])
            return f"({number})", lambda *_: number
        if kind == "reduction":
            return self.reduction(self.choose.choice(["count", "sum", "min", "max", "first"]), depth - 1)
        text, value = self.column(table)
        if kind == "scaled":
            return f"({text} * 0.3 - 0.1)", lambda *given: value(*given) * 0.3 - 0.1
        return (f"abs({text})", lambda *given: abs(value(*given))) if kind == "abs" else (text, value)

    def compared(self, left, right):
        sign, compare = self.choose.choice([*COMPARISONS.items()])
        return f"{left[0]} {sign} {right[0]}", lambda *given: compare(left[1](*given), right[1](*given))

    def condition(self, table, depth):
        kinds = ["compare", "id", "flag", "list", "text", "compare", "and", "or", "or", "not", "any", "all", "reduced"]
        kind = self.choose.choice(kinds if depth else kinds[:6])
        if kind in ("and", "or"):
            (a, left), (b, right) = (self.condition(table, depth - 1) for _ in range(2))
            both = operator.and_ if kind == "and" else operator.or_
            return f"({a} {kind} {b})", lambda *given: both(left(*given), right(*given))
        if kind == "not":
            text, holds = self.condition(table, depth - 1)
            return f"not ({text})", lambda *given: ~holds(*given)
        if kind in ("any", "all"):
            return self.reduction(kind, depth - 1)
        if kind == "id":
            return self.compared(("id", lambda _, rows: rows["id"].to_numpy()), (BIG + 2, lambda *_: BIG + 2))
        if kind == "flag":
            return "good", lambda _, rows: rows["good"].to_numpy()
        if kind == "text":
            return "label != 'μ'", lambda _, rows: (rows["label"] != "μ").to_numpy()
        if kind == "reduced":
            how = self.choose.choice(["count", "sum", "min", "max", "first"])
            return self.compared(self.reduction(how, depth - 1), self.number(table, 0))
        text, value = self.column(table)
        if kind == "list":
            return f"{text} not in (2, -1, 1)", lambda *given: ~np.isin(value(*given), [2, -1, 1])
        return self.compared((text, value), self.number(table, depth))


def make_cuts(seed):
    """Two that are applied, and many that are written as columns."""
    terms = Terms(random.Random(seed))
    applied = [
        (f"calE > -1 or {EXTRA}.score > 0", lambda _, rows: ((rows["calE"] > -1) | (rows["score"] > 0)).to_numpy()),
        ("hits != 0", lambda _, rows: (rows["hits"] != 0).to_numpy()),
    ]
    return applied, [terms.condition(None, 3) for _ in range(60)]


def write(seed):
    Path("in").mkdir()
    choose, (applied, written) = random.Random(seed), make_cuts(seed)
    for number, tables in enumerate(make_files(seed)):
        store(f"in/{number}.h5", tables, choose)
    columns = ["*", *(f"{text} as c{number}" for number, (text, _) in enumerate(written))]
    settings = {"table": MAIN, "keys": KEYS, "where": [text for text, _ in applied], "columns": columns}
    settings |= {"weight": f"{EXTRA}.score", "exposure": f"{SPILLS}.pot"}
    lines = [f"{key} = {json.dumps(value)}" for key, value in settings.items()]
    Path("cuts.toml").write_text("\n".join([*lines, "[[histogram]]\nvalue = 'pos.z'\nbins = 7\nrange = [-1.5, 2]"]))


def read_table(path, table):
    with h5py.File(path) as file:
        columns = {name: data.asstr()[:] if data.dtype.kind == "O" else data[:] for name, data in file[table].items()}
    if "map" in columns:
        columns |= {f"map[{item}]": values for item, values in enumerate(columns.pop("map").T)}
    return pd.DataFrame({name: values.ravel() for name, values in columns.items()})


def read_rows(report, like):
    path = Path(report["written"][0])
    if path.suffix == ".csv":
        return pd.read_csv(path, dtype=dict(like.dtypes))
    if path.suffix == ".h5":
        return read_table(path, MAIN)
    rows = pyarrow.parquet.read_table(path).to_pandas()
    items = np.array([*rows.pop("map")], "u2").reshape(-1, 3).T
    return rows.assign(**{f"map[{item}]": values for item, values in enumerate(items)})


def assert_same(found, wanted, names=None):
    assert sorted(found) == sorted(wanted), sorted(found)
    for name in wanted:
        assert name == "label" or found[name].dtype == wanted[name].dtype, (name, found[name].dtype)
        assert found[name].astype(wanted[name].dtype).equals(wanted[name]), (names or {}).get(name, name)


def check(seed, *reports):
    files, (applied, written) = make_files(seed), make_cuts(seed)
    flows, rows, weights, related = [], [], [], {TRACKS: [], SPILLS: []}
    for tables in files:
        joined = Joined(tables)
        passes = np.logical_and.accumulate([holds(joined, joined.records) for _, holds in applied])
        flows.append([len(joined.records), *passes.sum(axis=1)])
        columns = {f"c{number}": holds(joined, joined.records) for number, (_, holds) in enumerate(written)}
        rows.append(pd.concat([tables[MAIN], pd.DataFrame(columns).astype(bool)], axis=1)[passes[-1]])
        weights.append(joined.records["score"][passes[-1]].fillna(0).astype("f8"))
        for name, keys in [(TRACKS, KEYS), (SPILLS, KEYS[:2])]:
            related[name].append(tables[name].merge(rows[-1][keys].drop_duplicates(), on=keys))
    rows, weights = pd.concat(rows, ignore_index=True), pd.concat(weights)
    bins = {"a": rows["pos.z"], "bins": 7, "range": (-1.5, 2)}
    for report in (json.loads(Path(path).read_text()) for path in reports):
        assert [row["passed"] for row in report["cut_flow"]] == [*np.sum(flows, axis=0)], report["cut_flow"]
        assert report["selected"] == len(rows)
        assert np.isclose(report["weight"], weights.sum(), rtol=1e-12)
        assert np.isclose(report["exposure"], sum(tables[SPILLS]["pot"].sum() for tables in files), rtol=1e-12)
        (histogram,) = report["histograms"]
        assert histogram["counts"] == [*np.histogram(**bins)[0]]
        assert np.allclose(histogram["weights"], np.histogram(**bins, weights=weights)[0], rtol=1e-12)
        assert np.allclose(histogram["errors"], np.histogram(**bins, weights=weights**2)[0] ** 0.5, rtol=1e-12)
        outside = [histogram[name]["count"] for name in ("underflow", "overflow", "missing")]
        assert outside == [(rows["pos.z"] < -1.5).sum(), 0, rows["pos.z"].isna().sum()]
        found = read_rows(report, rows).drop(columns=["evt.seq", "file.seq"], errors="ignore")
        assert_same(found, rows, {f"c{number}": text for number, (text, _) in enumerate(written)})
        for name, parts in related.items() if report["written"][0].endswith("also.h5") else ():
            numbered = [part.assign(**{"file.seq": number}) for number, part in enumerate(parts)]
            wanted = pd.concat(numbered if len(parts) > 1 else parts, ignore_index=True)
            assert_same(read_table(report["written"][0], name), wanted)


def check_joined(seed, path):
    files, before = make_files(seed), 0
    for tables in files:
        events = pd.concat(table[KEYS[:2]] for table in tables.values()).drop_duplicates().sort_values(KEYS[:2])
        events["evt.seq"], before = before + np.arange(len(events)), before + len(events)
        tables |= {name: table.merge(events, on=KEYS[:2], how="left") for name, table in tables.items()}
    for name in files[0]:
        assert_same(read_table(path, name), pd.concat([tables[name] for tables in files], ignore_index=True))


{"write": write, "check": check, "check-joined": check_joined}[sys.argv[1]](int(sys.argv[2]), *sys.argv[3:])
