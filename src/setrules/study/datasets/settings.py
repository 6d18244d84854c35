"""The settings that name a user's own files."""

from setrules.study.sections import File, Names, Section


class CustomDataset(Section):
    path: File
    label: str | None = None
    test_path: File | None = None
    group: str | None = None
    encoding: str | None = None
    force: bool = False


class CustomPosteriors(Section):
    path: File
    label: str | None = None
    labels: File | None = None
    classes: Names | None = None
    group: str | None = None
    encoding: str | None = None
    softmax: bool = False
    rescale: bool = False
    force: bool = False
