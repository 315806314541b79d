"""A stamp in each notebook's metadata, which survives a student's edits and saves.

It names the edition that the notebook began as, and shows whether it is untouched.
"""

import hashlib
import json
from typing import Any

type Notebook = dict[str, Any]


def stamp[N: Notebook](notebook: N) -> N:
    """Stamp a notebook as it is published. New outputs alone make no new edition."""
    sources = [cell["source"] for cell in notebook["cells"]]
    notebook["metadata"]["bayeslab"] = {
        "edition": _digest(sources),
        "checksum": _digest(notebook["cells"]),
    }
    return notebook


def edition(notebook: Notebook) -> str | None:
    return notebook["metadata"].get("bayeslab", {}).get("edition")


def is_untouched(notebook: Notebook) -> bool:
    published = notebook["metadata"].get("bayeslab", {}).get("checksum")
    return published == _digest(notebook["cells"])


def _digest(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:12]
