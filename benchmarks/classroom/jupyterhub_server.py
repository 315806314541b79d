"""A throwaway JupyterHub on loopback, configured as the course recommends."""

import os
import secrets
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import requests
from jupyterhub.utils import random_port

COURSE_CONFIG = Path(__file__).with_name("jupyterhub_config.py")
TRIAL_CONFIG = """
c.JupyterHub.bind_url = "http://127.0.0.1:{port}"
c.JupyterHub.hub_bind_url = "http://127.0.0.1:{hub_port}"
c.ConfigurableHTTPProxy.api_url = "http://127.0.0.1:{proxy_port}"
# Nobody can log in. Students have a home folder each, but no system account.
c.JupyterHub.authenticator_class = "null"
c.JupyterHub.spawner_class = "simple"
c.SimpleLocalProcessSpawner.home_dir_template = {homes!r}
c.Spawner.args = ["--allow-root"]
c.JupyterHub.services = [{{"name": "trial", "api_token": {token!r}}}]
scopes = ["admin:users", "admin:servers", "access:servers"]
c.JupyterHub.load_roles = [{{"name": "trial", "services": ["trial"], "scopes": scopes}}]
"""
ALL_THREADS = """
del c.Spawner.environment["OMP_NUM_THREADS"]
del c.Spawner.environment["OPENBLAS_NUM_THREADS"]
"""


class Hub:
    """The REST interface of the hub and of its users' servers."""

    def __init__(self) -> None:
        self.port, self.token = random_port(), secrets.token_hex()
        self.headers = {"Authorization": f"token {self.token}"}

    def call(self, method: str, path: str) -> dict:
        url = f"http://127.0.0.1:{self.port}/{path}"
        response = requests.request(method, url, headers=self.headers, timeout=300)
        response.raise_for_status()
        return response.json() if response.content else {}

    def is_up(self) -> bool:
        try:
            return "version" in self.call("GET", "hub/api/")
        except requests.RequestException:
            return False


@contextmanager
def running_hub(folder: Path, cache: Path, limit_threads: bool) -> Iterator[Hub]:
    hub, log = Hub(), folder / "hub.log"
    trial = TRIAL_CONFIG.format(
        port=hub.port,
        hub_port=random_port(),
        proxy_port=random_port(),
        homes=str(folder / "{username}"),
        token=hub.token,
    )
    config = COURSE_CONFIG.read_text() + trial + ("" if limit_threads else ALL_THREADS)
    (folder / "jupyterhub_config.py").write_text(config)
    with log.open("w") as output:
        process = subprocess.Popen(
            [sys.executable, "-m", "jupyterhub"],
            cwd=folder,
            env=os.environ | {"BAYESLAB_CACHE": str(cache)},
            stdout=output,
            stderr=output,
        )
    try:
        deadline = time.time() + 120
        while not hub.is_up():
            if process.poll() is not None or time.time() > deadline:
                raise RuntimeError("The hub did not start.")
            time.sleep(0.5)
        yield hub
    except Exception:
        print(log.read_text()[-4000:], file=sys.stderr)
        raise
    finally:
        process.terminate()  # the hub then stops its proxy and its users' servers
        process.wait(120)
