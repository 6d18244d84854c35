import gzip

import numpy as np
import pandas as pd
import pytest

from setrules.study.datasets.memory import reading_memory

ZEROS = np.zeros((100_000, 10), dtype=np.float32)
WRITERS = {
    "plain.npy": lambda path: np.save(path, ZEROS),
    "packed.npz": lambda path: np.savez_compressed(path, ZEROS),
    "packed.csv.gz": lambda path: path.write_bytes(gzip.compress(b"0,0\n" * ZEROS.size)),
    "packed.parquet": lambda path: pd.DataFrame(ZEROS).rename(columns=str).to_parquet(path),
}


@pytest.mark.parametrize("name", WRITERS)
def test_memory_for_reading_follows_the_data_however_well_they_are_packed(tmp_path, name):
    WRITERS[name](path := tmp_path / name)
    assert reading_memory([path], per_byte=30) == 700 + 30 * 4


@pytest.mark.parametrize(
    ("content", "expected"),
    [(b"PK\x03\x04", 700), (b"PAR1", 700), (b"\x1f\x8b", 700), (b"\x1f\x8b\xff\xff\xff", 12_000)],
)
def test_a_damaged_or_missing_file_is_left_to_its_job(tmp_path, content, expected):
    (path := tmp_path / "cut").write_bytes(content)
    assert reading_memory([path, tmp_path / "missing"], per_byte=30) == expected
