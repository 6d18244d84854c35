import pandas as pd
import pytest

from setrules.base.errors import InputError
from setrules.user_files.scores import read_scores

FRAME = pd.DataFrame({"dataset": ["iris", "wine"], "svm": [0.9, 0.5], "knn": [0.25, 0.5]})


@pytest.mark.parametrize(
    "content",
    [
        FRAME.to_csv(index=False),
        FRAME.to_csv(),
        FRAME.set_index("dataset").rename_axis(None).to_csv(),
        FRAME.set_index("dataset").to_parquet(),
        FRAME.assign(remark=["small", ""]).to_csv(index=False),
        FRAME[["svm", "knn", "dataset"]].to_csv(index=False),
        "Accuracy;;\ndataset;svm;knn\niris;90 %;25,0 %\nwine;50 %;50 %\n",
    ],
    ids=["plain", "index", "unnamed", "parquet", "remarks", "names last", "spreadsheet"],
)
def test_forms_of_a_score_table(write, content):
    read = read_scores(write(content))
    assert (read.datasets, read.methods) == (("iris", "wine"), ("svm", "knn"))
    assert read.scores.tolist() == [[0.9, 0.25], [0.5, 0.5]]


def test_datasets_and_methods_may_be_named_by_numbers(write):
    read = read_scores(write("dataset,0.1,0.01\n31,1,2\n37,3,4\n"))
    assert (read.datasets, read.methods) == (("31", "37"), ("0.1", "0.01"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("d,a,b\nx,1,2\ny,,3", "row 3, column 'a': the cell is empty.*'y'"),
        ("d,a,b\nx,1,2\ny,,", "row 3, column 'a': the cell is empty"),
        ("d,a,b,c\nx,1,2,\ny,3,4,", "row 2, column 'c': the cell is empty"),
        (",a,b\nx,n/a,n/a\ny,1,2\nz,1,2", "row 2, column 'a': 'n/a' is not a number"),
        ("d,a,b,c\nx,1,2,OOM\ny,1,2,OOM\nz,1,2,3", "row 2, column 'c': 'OOM' is not a number"),
        ("d,a,b,c\nx,1,2,0.9 ± 0.1", "row 2, column 'c'"),
        ("d,a,b\nx,95%,93", "row 2, column 'b': '93' has no % sign"),
        ("d,a,b\nx,1,2\nAvg. rank,1,2", "row 3, column 'd'.*summary"),
        ("d,a,b\nx,1,2\n,1,2", "row 3, column 'd': the dataset has no name"),
        ("d,a,a\nx,1,2", "both named 'a'"),
        ("d,a,,b\nx,1,2,3\ny,4,5,6", r"column 3 \(no name\)"),
        ("d,a\nx,1", "at least two methods"),
        ("a,b,c\n0.1,0.2,0.3", "first column must name the datasets"),
        ("iris,0.9,0.8\nwine,0.7,0.6", "Add a header row"),
    ],
)
def test_no_row_or_method_is_dropped_in_silence(write, text, message):
    with pytest.raises(InputError, match=message):
        read_scores(write(text))


def test_repeated_datasets_get_a_note(write):
    read = read_scores(write("d,a,b\nx,1,2\nx,2,1\n"))
    assert len(read.scores) == 2
    assert "independent" in read.notes[0]
