"""The copies inside the package, which scripts/build_embedded.py makes."""

from setrules.base.errors import InputError
from setrules.base.storage import read_arrays
from setrules.study.datasets.catalogue import find_entry
from setrules.study.datasets.dataset import Dataset
from setrules.study.datasets.readers import Rows, assemble


def load_embedded(name: str) -> Dataset:
    """The same dataset, byte for byte, as the published files give."""
    entry = find_entry(name)
    if not entry.embedded_path.exists():
        raise InputError(f"The package holds no copy of {name}. It has to be downloaded.")
    try:
        arrays = read_arrays(entry.embedded_path)
    except InputError as error:
        raise InputError(f"{entry.embedded_path} is damaged. Reinstall setrules.") from error
    return assemble(entry, Rows(**arrays))
