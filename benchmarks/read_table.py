"""Time and peak memory of `read_table`, side by side with pandas on the same files.

python -m benchmarks.read_table [KIND ...] [--rows 1000000] [--repeats 3] [--without-pyarrow]

Each read runs in a fresh fork of a process that has done its imports. Time is CPU time, and memory
is the growth of the peak resident set (Linux only). The least of the repeats is shown. pandas is
given the separator and the decimal mark, and leaves dates and amounts of money as text.
"""

import argparse
import functools
import multiprocessing
import re
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

GERMAN = {"sep": ";", "decimal": ","}
# Each kind's suffix, columns, and pandas options. Four columns keep within the limit on cells.
KINDS = {
    "orders": (".csv", ["id", "date", "category", "price"], {}),
    "numbers": (".csv", ["id", "count", "price", "gappy"], {}),
    "floats": (".csv", ["id", "float", "small float"], {}),
    "categories": (".csv", ["category", "town", "flag", "count"], {}),
    "money": (".csv", ["code", "money", "percent", "US date"], {}),
    "text": (".csv", ["id", "email", "comment"], {}),
    "quoted": (".csv", ["id", "time", "town", "price"], {"quoting": 1}),
    "semicolons": (".csv", ["German date", "town", "euros", "price"], GERMAN),
    "tabs": (".tsv", ["code", "time", "category", "gappy"], {"sep": "\t"}),
    "json-lines": (".jsonl", ["id", "date", "price"], {}),
    "parquet": (".parquet", ["id", "email", "category", "gappy"], {}),
}


def column(name, rows, draws):
    import pandas as pd

    def pick(values):
        return np.array(list(values), object)[draws.integers(len(values), size=rows)]

    def days(form):
        return pick(pd.date_range("2015-01-01", "2024-12-31").strftime(form))

    def amounts():
        return draws.lognormal(6, 2, rows).round(2)

    def whole(limit):
        return draws.integers(limit, size=rows)

    swapped = str.maketrans(",.", ".,")
    remarks = ["late, again", 'said "fine"', "left at\nthe door", "no answer", "paid"]
    return {
        "id": lambda: np.arange(1, rows + 1),
        "code": lambda: [f"{n:08}" for n in whole(10**8).tolist()],
        "count": lambda: whole(500),
        "price": amounts,
        "gappy": lambda: pd.Series(whole(10**5), dtype="Int64").mask(whole(10) == 0),
        "float": lambda: draws.normal(0, 100, rows),
        "small float": lambda: draws.random(rows) / 100,
        "money": lambda: [f"${n:,.2f}" if n > 20 else "" for n in amounts().tolist()],
        "euros": lambda: [f"{n:,.2f} €".translate(swapped) for n in amounts().tolist()],
        "percent": lambda: pick([f"{n / 10}%" for n in range(1000)]),
        "date": lambda: days("%Y-%m-%d"),
        "US date": lambda: days("%m/%d/%Y"),
        "German date": lambda: days("%d.%m.%Y"),
        "time": lambda: np.datetime64("2020-01-01T00:00:00") + whole(10**8),
        "category": lambda: pick(["Books", "Garden", "Home & kitchen", "Toys", ""]),
        "town": lambda: pick(["Zürich", "Lyon, Rhône", "Oslo", "Łódź", "New York"]),
        "flag": lambda: whole(2) == 0,
        "email": lambda: [f"u{n:x}@example.com" for n in whole(2**32).tolist()],
        "comment": lambda: pick(remarks) + [f" #{n}" for n in whole(10**6).tolist()],
    }[name]()


def write(kind, path, rows):
    import pandas as pd

    suffix, names, options = KINDS[kind]
    draws = np.random.default_rng(0)
    frame = pd.DataFrame({name: column(name, rows, draws) for name in names})
    if suffix == ".parquet":
        frame.to_parquet(path)
    elif suffix == ".jsonl":
        frame.to_json(path, orient="records", lines=True)
    else:
        frame.to_csv(path, index=False, **options)


def pandas_reader(kind):
    import pandas as pd

    suffix, _, options = KINDS[kind]
    readers = {".parquet": pd.read_parquet, ".jsonl": functools.partial(pd.read_json, lines=True)}
    return readers.get(suffix) or functools.partial(pd.read_csv, **options | {"quoting": 0})


def megabytes(field):
    return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def cost(read, path, small):
    read(small)  # so that neither reader is charged for imports on first use
    before, start = megabytes("VmRSS"), time.process_time()
    read(path)
    return time.process_time() - start, megabytes("VmHWM") - before


def forked(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        return pool.submit(function, *arguments).result()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", metavar="KIND", help=", ".join(KINDS))
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--without-pyarrow", action="store_true")
    parser.add_argument("--keep", type=Path, help="A folder in which to keep and reuse the files.")
    given = parser.parse_args()
    if unknown := set(given.kinds) - set(KINDS):
        parser.error(f"unknown kind {min(unknown)!r}; choose from {', '.join(KINDS)}")
    kinds = given.kinds or list(KINDS)
    if given.without_pyarrow:  # pandas looks for it on import, which is why that comes late
        sys.modules["pyarrow"] = None
        kinds = [kind for kind in kinds if kind != "parquet"]
    import pandas as pd

    from workflowbench.tables import read_table

    print(f"pandas {pd.__version__}, {given.rows:,} rows")
    print("| File | Size, MB | pandas, s | `read_table`, s | Ratio ", end="")
    print("| pandas, MB | `read_table`, MB | Ratio |\n" + "| --- " * 8 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        folder = given.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        for kind in kinds:
            paths = {rows: folder / f"{kind}-{rows}{KINDS[kind][0]}" for rows in (given.rows, 100)}
            for rows, path in paths.items():
                if not path.exists():
                    forked(write, kind, path, rows)
            path, readers = paths[given.rows], (pandas_reader(kind), read_table)
            runs = [
                [forked(cost, read, path, paths[100]) for read in readers]
                for _ in range(given.repeats)
            ]
            (their_s, their_mb), (our_s, our_mb) = np.min(runs, axis=0)
            print(
                f"| {kind} | {path.stat().st_size / 2**20:.0f} "
                f"| {their_s:.2f} | {our_s:.2f} | {our_s / their_s:.1f} "
                f"| {their_mb:.0f} | {our_mb:.0f} | {our_mb / their_mb:.1f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
