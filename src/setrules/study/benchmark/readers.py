"""Readers of the published files that are not tables: short texts, and models' stored scores."""

import csv
import json
import zipfile
from pathlib import Path

import numpy as np
from scipy.special import softmax

from setrules.base.arrays import Floats, Ints
from setrules.study.datasets.catalogue import Entry

Texts = list[list[str]]  # pairs of a text and its class


def csv_texts(entry: Entry, raw: Path) -> tuple[Texts, Texts]:
    """The texts to train on and to score, from one file each."""

    def read(name: str) -> Texts:
        with (raw / name).open(encoding="utf-8", newline="") as file:
            return list(csv.reader(file))[1:]

    training, scored = map(read, entry.checksums)
    return training, scored


def json_texts(entry: Entry, raw: Path) -> tuple[Texts, Texts]:
    """CLINC's parts, without the texts that belong to no class. Nothing is tuned on `val`."""
    (name,) = entry.files
    parts = json.loads((raw / name).read_bytes())
    return parts["train"], parts["val"] + parts["test"]


def logits(entry: Entry, raw: Path, model: str) -> tuple[Floats, Ints]:
    """Posteriors and labels. Each model has its own folder, and its own order of rows."""
    folder = raw / f"{entry.name}_{model}"
    scores = np.load(folder / "scores.npy").astype(np.float64)
    return softmax(scores, axis=1), np.load(folder / "targets.npy").astype(np.int64)


def prompts(entry: Entry, raw: Path, model: str) -> tuple[Floats, Ints]:
    """An archive with each subject's posteriors under several prompts, which are averaged."""
    (name,) = entry.files
    with zipfile.ZipFile(raw / name) as archive:
        files = sorted(archive.namelist())
        scores, targets = (
            [np.load(archive.open(file)) for file in files if file.endswith(ending)]
            for ending in ("_scores.npy", "_targets.npy")
        )
    return np.concatenate(scores, axis=1).mean(axis=0), np.concatenate(targets)


TEXTS = {"csv_texts": csv_texts, "json_texts": json_texts}
STORED = {"logits": logits, "prompts": prompts}
