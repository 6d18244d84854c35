import numpy as np
import pytest

from setrules.study.runner.kept import Kept, keeping

RECIPES = {"": "step", "mine": "step and mine"}


def computed(path, *parts, recipes=RECIPES):
    """Those of the parts that a job has to compute. Each is its code and its data."""
    calls = []
    with keeping(path, recipes) as kept:
        for part in parts:
            kept.value(lambda part=part: calls.append(part), *part[1:], code=part[0])
    return calls


def test_a_part_is_computed_again_only_for_other_code_or_data(tmp_path):
    path = tmp_path / "kept.npz"
    for name, content in (("a", "1"), ("copy", "1"), ("b", "2")):
        (tmp_path / name).write_text(content)
    parts = [("", tmp_path / "a"), ("mine", 1)]
    assert computed(path, *parts) == parts
    assert computed(path, *parts, ("", tmp_path / "copy")) == []
    assert computed(path, *parts, recipes=RECIPES | {"mine": "edited"}) == [("mine", 1)]
    others = [("", tmp_path / "b"), ("mine", 1.0), ("", 1)]
    assert computed(path, *parts, *others) == others


def test_the_file_holds_the_parts_in_use_and_as_many_of_the_latest_others(tmp_path):
    path = tmp_path / "kept.npz"
    for number in range(4):
        computed(path, ("", number))
    assert computed(path, *(("", number) for number in range(4))) == [("", 0), ("", 1)]


def test_a_damaged_file_costs_only_time(tmp_path):
    path = tmp_path / "kept.npz"
    computed(path, ("", 1))
    path.write_bytes(path.read_bytes().replace(b"null", b"true"))
    assert computed(path, ("", 1)) == [("", 1)]


def test_values_come_back_to_the_last_bit():
    values = np.array([0.1 + 0.2, 5e-324, -np.inf, np.nan])
    assert np.array(Kept().value(lambda: values)).tobytes() == values.tobytes()


def test_files_are_put_back_unless_their_data_changed(tmp_path):
    figure = tmp_path / "figure.png"
    for drawn, data, expected in (("first", 1, "first"), ("second", 1, "first"), ("new", 2, "new")):
        with keeping(tmp_path / "kept.npz", RECIPES) as kept:
            kept.files(lambda drawn=drawn: figure.write_text(drawn), [figure], data)
        assert figure.read_text() == expected
        figure.unlink()
    with pytest.raises(Exception, match="local object"):
        Kept().files(figure.touch, [figure], lambda: data)
