"""Time and memory when a class runs one PyMC chapter at once on a real JupyterHub.

uv run --with-requirements requirements.txt --with jupyterhub \\
    --with configurable-http-proxy python -m benchmarks.classroom.jupyterhub_class

It needs Linux, and exits with an error unless every student's run passes.
"""

import argparse
import json
import os
import statistics
import tempfile
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path

import nbformat
import psutil
import websocket

from benchmarks.classroom.jupyterhub_server import Hub, running_hub
from tools import build

MB = 1e6
BLAS_THREADS = (
    "import threadpoolctl\n"
    "print(max(pool['num_threads'] for pool in threadpoolctl.threadpool_info()))"
)


def log_in(hub: Hub, student: str) -> psutil.Process:
    """Start a student's server, and return its process."""
    user = f"hub/api/users/{student}"
    hub.call("POST", user)
    hub.call("POST", f"{user}/server")
    while server := hub.call("GET", user)["servers"].get(""):
        if server["ready"]:
            return psutil.Process(server["state"]["pid"])
        time.sleep(0.5)
    raise RuntimeError(f"The server of {student} did not start.")


def run_cell(connection: websocket.WebSocket, code: str) -> str:
    """Run code as JupyterLab would, and return what it printed."""
    request, printed = uuid.uuid4().hex, ""
    message = {
        "channel": "shell",
        "header": {"msg_id": request, "msg_type": "execute_request", "version": "5.3"},
        "parent_header": {},
        "metadata": {},
        "content": {"code": code, "silent": False},
    }
    connection.send(json.dumps(message))
    while True:
        reply = json.loads(connection.recv())
        if reply["parent_header"].get("msg_id") != request:
            continue
        content = reply["content"]
        if reply["msg_type"] == "error":
            raise RuntimeError(f"{content['ename']}: {content['evalue']}\n{code}")
        printed += content.get("text", "")
        if content.get("execution_state") == "idle":
            return printed


def run_chapter(
    hub: Hub, chapter: str, student: str, server: psutil.Process
) -> dict[str, float]:
    """Run the student's own copy of a chapter, whose checks raise if it goes wrong."""
    api = f"user/{student}/api"
    cells = hub.call("GET", f"{api}/contents/bayeslab/{chapter}")["content"]["cells"]
    started = time.perf_counter()
    kernel_id = hub.call("POST", f"{api}/kernels")["id"]
    url = f"ws://127.0.0.1:{hub.port}/{api}/kernels/{kernel_id}/channels"
    with closing(websocket.create_connection(url, 1800, header=hub.headers)) as channel:
        for cell in cells:
            if cell["cell_type"] == "code":
                run_cell(channel, cell["source"])
        wait = time.perf_counter() - started
        threads = int(run_cell(channel, BLAS_THREADS))
    (kernel,) = server.children()
    status = Path(f"/proc/{kernel.pid}/status").read_text()
    home = Path(server.environ()["HOME"])
    return {
        "wait for the chapter (s)": wait,
        "CPU of the kernel (s)": sum(kernel.cpu_times()[:4]),
        "BLAS threads": threads,
        "peak memory of the kernel (MB)": kilobytes(status, "VmHWM") * 1024 / MB,
        "memory of the server (MB)": server.memory_info().rss / MB,
        "disk (MB)": sum(f.stat().st_size for f in home.rglob("*") if f.is_file()) / MB,
    }


def kilobytes(status: str, field: str) -> int:
    return int(status.split(f"{field}:")[1].split()[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--users", type=int, default=8)
    parser.add_argument("--chapter", default="02_coins.ipynb")
    parser.add_argument(
        "--untuned", action="store_true", help="with no cache and no limit on threads"
    )
    arguments = parser.parse_args()
    students = [f"student{number}" for number in range(arguments.users)]
    with tempfile.TemporaryDirectory() as name:
        folder, cache = Path(name), Path(name, "cache")
        if not arguments.untuned:
            chapter = nbformat.read(build.NOTEBOOKS / arguments.chapter, as_version=4)
            build.execute(chapter, PYTENSOR_FLAGS=f"base_compiledir={cache}")
        with (
            running_hub(folder, cache, limit_threads=not arguments.untuned) as hub,
            ThreadPoolExecutor(len(students)) as pool,
        ):
            started = time.perf_counter()
            servers = list(pool.map(partial(log_in, hub), students))
            logging_in = time.perf_counter() - started
            run = partial(run_chapter, hub, arguments.chapter)
            results = list(pool.map(run, students, servers))
            # Proportional memory counts shared libraries once, as the machine does.
            everything = psutil.Process().children(recursive=True)
            total = sum(each.memory_full_info().pss for each in everything) / MB

    cores = len(os.sched_getaffinity(0))
    print(f"All {len(students)} passed {arguments.chapter}, on {cores} cores.")
    print(f"All had logged in after {logging_in:.0f} s.")
    print(f"The hub and everyone on it hold {total:.0f} MB.")
    print(f"{'Each student':32}{'median':>8}{'most':>8}")
    for measure in results[0]:
        values = [result[measure] for result in results]
        print(f"{measure:32}{statistics.median(values):8.0f}{max(values):8.0f}")


if __name__ == "__main__":
    main()
