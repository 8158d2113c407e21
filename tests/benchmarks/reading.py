"""Reading files."""

import gzip
import math
import sys
import tempfile
import warnings
from pathlib import Path

import bayesnet_odds as bo
from tests.benchmarks.harness import arguments, milliseconds, print_row, race, record, summary
from tests.shared import SHARED, WHY


def ours(path):
    return lambda: len(bo.read_network(path))


def agrum(path):
    import pyagrum as gum

    return lambda: gum.loadBN(str(path)).size()


def pgmpy(path):
    from pgmpy import readwrite

    reader = getattr(readwrite, f"{path.suffix[1:].upper()}Reader")
    return lambda: len(reader(str(path)).get_model())


def main():
    options = arguments(__doc__, cap=4).parse_args()
    if SHARED is None:
        sys.exit(WHY)
    warnings.simplefilter("ignore")
    columns = [
        f"{kind}{who}" for kind in ("BIF", "NET") for who in (", ms", ": pyAgrum", ": pgmpy")
    ]
    print_row("Network", *columns, "XDSL, ms", "YAML, ms", header=True)
    ratios = {(kind, peer): [] for kind in ("bif", "net") for peer in (agrum, pgmpy)}
    for source in sorted((SHARED / "networks").glob("*.bif*")):
        name = source.name.partition(".")[0]
        if options.names and name not in options.names:
            continue
        with tempfile.TemporaryDirectory() as folder:
            paths = {kind: Path(folder, f"a.{kind}") for kind in ("bif", "net", "xdsl", "yaml")}
            data = source.read_bytes()
            paths["bif"].write_bytes(gzip.decompress(data) if source.suffix == ".gz" else data)
            for kind in ("net", "xdsl", "yaml"):
                bo.write_network(bo.read_network(source), paths[kind])
            entries = {
                (kind, read): (read, path)
                for kind, path in paths.items()
                for read in (ours, agrum, pgmpy)
                if read is ours or (kind, read) in ratios
            }
            seconds = {key: one.seconds for key, one in race(entries, options.cap).items()}
        if any(math.isinf(seconds[kind, ours]) for kind in paths):
            sys.exit(f"reading {name} failed")
        for (kind, peer), found in ratios.items():
            found.append(seconds[kind, peer] / seconds[kind, ours])
        print_row(name, *map(milliseconds, seconds.values()))
    print()
    for (kind, peer), found in ratios.items():
        print(
            f"- {kind.upper()} against {'pyAgrum' if peer is agrum else 'pgmpy'}: {summary(found)}."
        )


if __name__ == "__main__":
    record(main)
