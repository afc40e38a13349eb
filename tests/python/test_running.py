"""What happens while the library works."""

import signal
import subprocess
import sys
import threading
import types
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import probpath

# Hours of work, if nothing stops it.
ENDLESS = """
import numpy as np, probpath
ends = np.random.default_rng(0).integers(0, 2000, (2, 20000))
graph = probpath.Graph.from_arrays(*ends, 0.2)
def work(**settings):
    probpath.query(graph, "edge+", ends.T, worlds=2**30, paths="walk", **settings)
"""


class Stop(Exception):
    pass


@pytest.fixture
def work_for():
    """Runs the endless job until a signal's handler raises."""
    scope = {}
    exec(ENDLESS, scope)  # noqa: S102

    def stop(*_):
        raise Stop

    def run(seconds, **settings):
        signal.setitimer(signal.ITIMER_REAL, seconds)
        with pytest.raises(Stop):
            scope["work"](**settings)

    earlier = signal.signal(signal.SIGALRM, stop)
    yield run
    signal.signal(signal.SIGALRM, earlier)


def test_ctrl_c_ends_the_job_and_the_interpreter_goes_on():
    # A shell's background jobs start with the signal ignored, and Python then leaves it so.
    script = "import signal\nsignal.signal(signal.SIGINT, signal.default_int_handler)" + ENDLESS
    script += "try: work(progress=True)\nexcept KeyboardInterrupt: print(graph.edge_count > 0)"
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        try:
            child.stderr.read(1)  # The bar shows that the job has begun.
            child.send_signal(signal.SIGINT)
            assert child.communicate(timeout=60)[0] == b"True\n"
            assert child.returncode == 0
        finally:
            child.kill()


@pytest.mark.parametrize("target", ["work", "lambda: [graph.save('g') for _ in iter(int, 1)]"])
def test_the_interpreter_ends_while_a_daemon_thread_works(target):
    script = f"{ENDLESS}import threading, time\nthreading.Thread(target={target}, daemon=True).start()\ntime.sleep(0.3)"
    assert subprocess.check_output([sys.executable, "-c", script], stderr=subprocess.STDOUT, timeout=60) == b""


def test_other_threads_run_meanwhile(work_for):
    ticks, done = [], threading.Event()

    def tick():
        while not done.wait(0.005):
            ticks.append(None)

    with ThreadPoolExecutor() as pool:
        pool.submit(tick)
        work_for(1, threads=1)
        done.set()
    assert len(ticks) > 40


@pytest.mark.parametrize(("place", "shows"), [("terminal", True), ("notebook", True), ("log", False)])
def test_a_bar_shows_only_where_someone_watches(work_for, capsys, monkeypatch, place, shows):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: place == "terminal")
    if place == "notebook":
        monkeypatch.setitem(sys.modules, "ipykernel", types.ModuleType("ipykernel"))
    work_for(2)
    assert ("searching:" in capsys.readouterr().err) == shows


def test_many_threads_may_ask_one_graph(graph):
    def ask(seed):
        return probpath.features(graph, ["knows+", "knows{1,3} likes"], "pairs.tsv", seed=seed)

    with ThreadPoolExecutor(8) as pool:
        np.testing.assert_array_equal(list(pool.map(ask, range(64))), list(map(ask, range(64))))


def test_the_extras_are_not_imported_unasked():
    script = (
        "import probpath, sys; print(*{'torch', 'dask', 'sklearn', 'pandas', 'scipy', 'networkx'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", script]) == b"\n"


def test_the_package_carries_its_libraries(command):
    folder = Path(probpath._core.__file__).parent
    for binary in (probpath._core.__file__, folder / "probpath"):
        needed = [
            line.split() for line in subprocess.check_output(["ldd", binary], text=True).splitlines() if "=>" in line
        ]
        outside = {name.split(".")[0] for name, _, place, *_ in needed if not Path(place).is_relative_to(folder)}
        assert {"libc"} <= outside <= {"libc", "libm", "libdl", "librt", "libpthread", "libgcc_s", "libstdc++", "libz"}
    assert probpath.__version__ in command("--version")
