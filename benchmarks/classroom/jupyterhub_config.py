"""What the course needs of a JupyterHub. Add these lines to your own configuration."""

import os

c = get_config()  # noqa: F821

c.Spawner.environment = {
    # By default every kernel starts a BLAS thread for every core of the server.
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    # PyMC's compiled code for the chapters. docs/teaching.md says how to fill it.
    "BAYESLAB_CACHE": os.environ.get("BAYESLAB_CACHE", "/srv/bayeslab-cache"),
}

# This runs as the student. Each gets a copy of the cache and not a share in it:
# it holds code, so whoever could write to a shared one could run code as the others.
FIRST_STEPS = """
mkdir -p ~/.pytensor && cp -Rn "$BAYESLAB_CACHE/numba" ~/.pytensor/
bayeslab start ~/bayeslab --no-launch
exec jupyterhub-singleuser "$@"
"""
c.Spawner.cmd = ["sh", "-c", FIRST_STEPS, "sh"]
c.Spawner.default_url = "/lab/tree/bayeslab"

# A whole class logs in during the same minute.
c.Spawner.http_timeout = 180
