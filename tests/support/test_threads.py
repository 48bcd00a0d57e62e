import os
from threading import Thread

import joblib
import pytest

import surebits as sb
from surebits.support import threads
from surebits.support.threads import _blas, _cpu_quotas, one_blas_thread, share_out, thread_count


@pytest.fixture
def sixteen_cores(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(16), raising=False)
    monkeypatch.setattr(threads, "_cpu_quotas", lambda: [12])
    for name in ("OMP_NUM_THREADS", "LOKY_MAX_CPU_COUNT"):
        monkeypatch.delenv(name, raising=False)


@pytest.mark.usefixtures("sixteen_cores")
@pytest.mark.parametrize("name", ["OMP_NUM_THREADS", "LOKY_MAX_CPU_COUNT"])
@pytest.mark.parametrize(
    ("value", "expected"), [("3", 3), (" 4,2", 4), ("99", 12), ("", 12), ("0", 12), ("x", 12)]
)
def test_the_least_cap_holds_unless_a_count_is_given(monkeypatch, name, value, expected):
    monkeypatch.setenv(name, value)
    assert thread_count() == expected
    with sb.threads(20):
        assert thread_count() == 20


def test_joblib_caps_its_workers():
    with joblib.parallel_config("loky", inner_max_num_threads=1):
        assert joblib.Parallel(2)([joblib.delayed(thread_count)()]) == [1]


V1 = "3:cpuset:/\n2:cpu,cpuacct:/docker/abc\n0::/\n"


@pytest.mark.parametrize(
    ("groups", "files", "expected"),
    [
        ("0::/\n", {"cpu.max": "150000 100000\n"}, [2]),
        ("0::/\n", {"cpu.max": "max 100000\n"}, []),
        ("0::/a/b\n", {"a/b/cpu.max": "max 100000\n", "a/cpu.max": "5000 100000\n"}, [1]),
        (V1, {"cpu/cpu.cfs_quota_us": "300000\n", "cpu/cpu.cfs_period_us": "100000\n"}, [3]),
        (V1, {"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, []),
        ("", {}, []),
    ],
)
def test_cpu_quotas(tmp_path, groups, files, expected):
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (files | {"proc/self/cgroup": groups}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert _cpu_quotas(str(tmp_path)) == expected


def test_ctrl_c_while_threads_start_stops_those_that_run(monkeypatch):
    started, start = [], Thread.start

    def interrupted(thread):
        start(thread)
        started.append(thread)
        raise KeyboardInterrupt

    monkeypatch.setattr(Thread, "start", interrupted)
    items = iter(range(10**7))
    with pytest.raises(KeyboardInterrupt):
        share_out(items, sum, 2)
    started[0].join()
    assert next(items, None) is not None


def test_blas_gets_its_threads_back_when_the_last_job_ends():
    def blas_threads():
        return {pool["num_threads"] for pool in _blas().info()}

    with _blas().limit(limits=2):
        before = blas_threads()
        with one_blas_thread:
            with one_blas_thread:
                assert blas_threads() <= {1}
            assert blas_threads() <= {1}
        assert blas_threads() == before
