import numpy as np
import pytest

from setrules.base.errors import InputError
from setrules.user_files.numbers import NumberColumns
from setrules.user_files.reader import read_user_table


def first_column(write, cells, beside="x"):
    text = "a\tb\n" + "".join(f"{cell}\t{beside}\n" for cell in cells)
    return NumberColumns(read_user_table(write(text)))[0]


@pytest.mark.parametrize(
    ("cells", "beside", "values"),
    [
        (["+1", ".5", "1E-3", "\N{MINUS SIGN}2", "3\u00a0"], "x", [1, 0.5, 0.001, -2, 3]),
        (["0,5", "1,5E-03", "1,234"], "x", [0.5, 0.0015, 1.234]),
        (["1,234.5", "1,234"], "x", [1234.5, 1234]),
        (["1.234,5", "1.234"], "x", [1234.5, 1234]),
        (["1 234,5", "1'234.5", "1.234.567"], "x", [1234.5, 1234.5, 1234567]),
        (["1.234", "7"], "x", [1.234, 7]),
        (["1.234", "7"], "0,5", [1234, 7]),
        (["1.234", "0.5"], "0,5", [1.234, 0.5]),
        (["1,234", "7"], "0,5", [1.234, 7]),
        (["1,234", "7"], "0.5", [1234, 7]),
        (["0.07%", "57,7 %", "1e1%"], "x", [0.0007, 0.577, 0.1]),
        (["$1,200.50", "-$3", "4"], "x", [1200.5, -3, 4]),
    ],
)
def test_spellings_of_numbers(write, cells, beside, values):
    assert first_column(write, cells, beside).values.tolist() == values


def test_thousands_inferred_from_other_columns_get_a_note(write):
    table = read_user_table(write("a;b\n1.234;0,5\n"))
    assert NumberColumns(table)[0].values.tolist() == [1234]
    assert "'1.234' was read as thousands" in table.notes[0]


def test_a_comma_that_could_be_either_mark_is_refused(write):
    with pytest.raises(InputError, match="row 3, column 'a': the comma in '1,234'"):
        first_column(write, ["7", "1,234"])


def test_missing_values_are_told_from_words(write):
    words = ["1,2,3", "1.2.3", "10²", "0x1F", "#DIV/0!", "€2", "1 2", "%"]
    parsed = first_column(write, ["$1", "", "NA", "?", "NaN", *words])
    assert np.isnan(parsed.values[1:]).all()
    assert parsed.is_word.tolist() == [False] * 5 + [True] * len(words)


@pytest.mark.parametrize("last", ["0", "NA"], ids=["all numbers", "one missing"])
@pytest.mark.parametrize("mark", ".,")
def test_numbers_round_correctly(write, mark, last):
    random = np.random.default_rng(0)
    cells = [f"{x:.25g}" for x in random.random(500) * 10.0 ** random.integers(-320, 9, 500)]
    cells += ["9007199254740993", "0.500000000000000166533453693773481063544750213623046875"]
    parsed = first_column(write, [*(cell.replace(".", mark) for cell in cells), last])
    assert parsed.values[:-1].tolist() == list(map(float, cells))
