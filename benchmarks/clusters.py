"""Ranking on Dask beside the local streaming path: ``python -m benchmarks.clusters [ROWS]``."""

import pickle
import sys

import dask.dataframe as dd
from distributed import Client, LocalCluster

import surebits as sb
from benchmarks.files import saved, table
from benchmarks.timing import race
from surebits.io.memory import MemorySource
from surebits.support.threads import thread_count


class Measured(MemorySource):
    """One partition, which records the size of each count that its worker would send."""

    in_memory = False

    def fold(self, columns, start):
        counter = super().fold(columns, start)
        self.sent = getattr(self, "sent", 0) + len(pickle.dumps(counter))
        return counter


def bytes_sent():
    for identifier in (False, True):
        for rows in (10**5, 10**6, 4 * 10**6):
            sb.rank_columns(partition := Measured(table(0, rows, identifier)), "target")
            what = f"A partition of {rows:,} rows{', one column an identifier' * identifier}"
            print(f"| {what} | {partition.sent / 1e6:.1f} MB sent |")


def speed(rows=10**7):
    path = saved(rows, "parquet")
    with (
        LocalCluster(
            n_workers=thread_count(),
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        ) as cluster,
        Client(cluster),
    ):
        frame = dd.read_parquet(path, split_row_groups=True)

        def local():
            sb.rank_columns(path, "target")

        job = f"Rank on Dask, {rows:,} rows × 20"
        race(f"{job}, from Parquet", lambda: sb.rank_columns(frame, "target"), "local", local)
        held = frame.persist()  # from here on, Dask would not read the file again
        race(f"{job}, persisted", lambda: sb.rank_columns(held, "target"), "local", local)


if __name__ == "__main__":
    speed(*(int(float(rows)) for rows in sys.argv[1:]))
    bytes_sent()
