"""Seeds derived from names, so that adding a dataset or a draw changes no other result."""

import hashlib
import json


def derive_seed(seed: int, *names: str | int) -> int:
    """Return a 32-bit seed that depends only on `seed` and the names."""
    digest = hashlib.sha256(json.dumps([seed, *names]).encode()).digest()
    return int.from_bytes(digest[:4], "little")
