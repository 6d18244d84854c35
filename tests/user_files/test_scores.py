import pandas as pd
import pytest

from setrules.base.errors import InputError
from setrules.user_files.scores import read_scores

FRAME = pd.DataFrame({"dataset": ["iris", "wine"], "svm": [0.9, 0.5], "knn": [0.25, 0.5]})
SCORES, BOTH = FRAME.set_index("dataset").to_dict(), ["svm", "knn"]
LONG = FRAME.melt("dataset", var_name="method", value_name="acc")
RUNS = pd.concat([LONG.assign(seed=0, acc=0.0), LONG.assign(seed=1, acc=2 * LONG["acc"])])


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
    assert read_scores(write(content)).scores.to_dict() == SCORES


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (LONG.to_csv(index=False), {}),
        (LONG.to_csv(), {}),
        (
            LONG[["method", "dataset", "acc"]].to_csv(index=False, header=[*"mdx"]),
            {"methods": BOTH},
        ),
        (LONG.to_csv(index=False, header=["corpus", "system", "bleu"]), {}),
        (LONG.iloc[:, [1, 0, 2]].to_csv(index=False, header=["model", "corpus", "bleu"]), {}),
        (LONG.assign(f1=0.1).to_csv(), {"score": "ACC"}),
        (LONG.to_csv(index=False) + "iris,tree,\n", {"methods": BOTH}),
        (RUNS.to_csv(index=False), {}),
        (RUNS.assign(seed="Fold" + RUNS["seed"].astype(str)).iloc[:, ::-1].to_parquet(), {}),
        (RUNS.assign(started=[*"stuvwxyz"]).to_csv(index=False), {}),
        (RUNS.to_csv(index=False).replace("iris,svm", "iris,SVM", 1), {"methods": BOTH}),
        ("name,task,svm,knn\niris,multiclass,.9,.25\nwine,multiclass,.5,.5\n", {}),
        ("fold,dataset,svm,knn\n1,iris,.8,.25\n2,iris,1,.25\n1,wine,.5,.5\n", {}),
        ("model,type,iris,wine\nsvm,kernel,.9,.5\nknn,lazy,.25,.5\n", {}),
        ("iris,wine,method\n.9,.5,svm\n.25,.5,knn\n", {}),
        ("svm,knn,dataset\n.9 ± .1,.25 ± .1,iris\n.5 ± 0,.5 ± 0,wine\n", {}),
        (LONG.to_csv(index=False).replace("iris,knn", "Iris ,knn"), {}),
        ("dataset,id,svm,knn\niris,Fold1,.8,.25\niris,Fold2,1,.25\nwine,Fold1,.5,.5\n", {}),
        ("method,seed,iris,wine\nsvm,0,.8,.5\nsvm,1,1,.5\nknn,0,.25,.5\n", {}),
        (",iris,wine\nsvm,.9,.5\nknn,.25,.5\ntree,,\n", {"methods": BOTH}),
        ("model,svm,knn\niris,.9,.25\nwine,.5,.5\n", {"methods": BOTH}),
        ("d,n,svm,knn,time\niris,150,.9,.25,\nwine,178,.5,.5,3\n", {"methods": BOTH}),
        (
            "d;svm;knn\niris;0,9 ± 0,1;0,25 (0,1)\nwine;0,5+/-0,1;0,5 $\\pm$ 0\n".encode("cp1252"),
            {},
        ),
    ],
    ids=lambda value: str(value)[:30],
)
def test_long_turned_and_repeated_tables_give_the_wide_one(write, text, options):
    assert read_scores(write(text), **options).scores.to_dict() == SCORES


def test_datasets_and_methods_may_be_named_by_numbers(write):
    read = read_scores(write("dataset,0.1,0.01\n31,1,2\n37,3,4\n"))
    assert read.scores.to_dict() == {"0.1": {"31": 1, "37": 3}, "0.01": {"31": 2, "37": 4}}
    sized = read_scores(write("dataset,a,b\n1 (10),1,2\n1 (20),3,4\n"))
    assert sized.scores.index.tolist() == ["1 (10)", "1 (20)"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("d,a,b\nx,1,2\ny,,3", "row 3, column 'a': the cell is empty.*'y'"),
        ("d,a,b\nx,1,2\ny,,", "row 3, column 'a': the cell is empty"),
        ("d,a,b,c\nx,1,2,\ny,3,4,", "row 2, column 'c': the cell is empty"),
        (",a,b\nx,n/a,n/a\ny,1,2\nz,1,2", "row 2, column 'a': 'n/a' is not a number"),
        ("d,a,b,c\nx,1,2,OOM\ny,1,2,OOM\nz,1,2,3", "row 2, column 'c': 'OOM' is not a number"),
        ("d,a,b,c\nx,1,2,0.9/0.8", "row 2, column 'c'"),
        ("d,a,b\nx,95%,93", "row 2, column 'b': '93' has no % sign"),
        ("d,a,b\nx,1,2\nAvg. rank,1,2", "row 3, column 'd'.*summary"),
        ("d,a,b\nx,1,2\n,1,2", "row 3, column 'd': the dataset has no name"),
        ("d,a,a\nx,1,2", "both named 'a'"),
        ("d,a,,b\nx,1,2,3\ny,4,5,6", r"column 3 \(no name\)"),
        ("dataset,method,acc\nx,a,1\nx,b,2\ny,a,3", "'b' has no score on 'y'.*--methods"),
        ("dataset,model,m1,m2\nx,a,1,2\nx,b,1,2\ny,a,1,2", "'m1', 'm2' with --score"),
        ("dataset,net,acc,f1\nx,a,1,2\nx,b,1,2\ny,a,1,2", "column 'net'.*apart.*--methods"),
        ("dataset,acc,f1\nx,1,2\ny,1,2", "column 'acc'.*a metric.*--score"),
        ("dataset,model,rule,acc\nx,a,c,1\nx,b,d,2\ny,a,c,1", "which of 'model', 'rule'"),
        ("model,accuracy,f1\na,1,2\nb,2,3", "a metric, not a dataset"),
        ("dataset,metric,a,b\nx,acc,1,2\nx,f1,1,2\ny,acc,1,2", "column 'metric'.*not averaged"),
        ("suite,name,a,b\nuci,x,1,2\nuci,y,1,2\nml,z,1,2", "column 'name'.*not averaged"),
        ("d,Zeilen,a,b\nx,150,.1,.2\ny,178,.3,.2", "'Zeilen'.*a count.*--methods a,b"),
        ("d,#classes,a,b\nx,3,91.5,92.5\ny,4,81.5,80.5", "'#classes'.*a count"),
        ("d,a,a (sd),b\nx,.8,.1,.9", "a deviation.*--methods a,b"),
        ("d,a,a_ci,b\nx,.8,.1,.9", "a deviation.*--methods a,b"),
        ("d,split_id,a,b\nx,0,.8,.9\nx,1,.7,.9", "'split_id'.*--methods a,b"),
        ("d,train_score,test_score\nx,.9,.8", "'train_score'.*a metric"),
        ("d,mcc,kappa\nx,.9,.8", "'mcc'.*a metric"),
        ("d,a,b,p-value\nx,.9,.8,.01", "'p-value'.*--methods a,b"),
        ("d,a,b,Mean\nx,1,2,1.5\ny,1,3,2", "'Mean'.*a summary"),
        ("method,x,y,avg\na,1,2,1.5\nb,1,3,2", "'avg'.*a summary, not a dataset"),
        ("method,x,y\na,1,2\nb,1,3\nTotal,2,5", "row 4.*'Total'.*summary"),
        ("d,a\nx,1", "at least two methods"),
        ("method,acc\na,0.1\nb,0.2", "no column names the datasets"),
        ("d,fold1,fold2\nx,.8,.9", "'fold1'.*a run"),
        ("d,svm,knn,GPU hours\nx,.8,.9,3.5", "'GPU hours'.*another scale.*--methods svm,knn"),
        ("d,svm,knn,Mittel\nx,.81,.92,.865", "'Mittel'.*decimals.*--methods svm,knn"),
        ("d,svm,knn,testRMSE\nx,.8,.9,.7", "'testRMSE'.*a metric"),
        ("iris,0.9,0.8\nwine,0.7,0.6", "Add a header row"),
    ],
)
def test_no_row_or_method_is_dropped_in_silence(write, text, message):
    with pytest.raises(InputError, match=message):
        read_scores(write(text))


def test_cv_numbers_the_runs_unless_it_holds_scores(write):
    assert list(read_scores(write("d,cv,a,b\nx,0,.8,.9\nx,1,.7,.9")).scores) == ["a", "b"]
    assert list(read_scores(write("d,cv,holdout\nx,.8,.9")).scores) == ["cv", "holdout"]


def test_repeated_rows_are_averaged_and_counted(write):
    read = read_scores(write("d,a,b\nx,1,2\nx,2,4\ny,1,1\n"))
    assert read.scores.to_numpy().tolist() == [[1.5, 3], [1, 1]]
    assert "the mean of 1 to 2 rows" in read.description


def test_rows_that_another_column_tells_apart_are_not_averaged(write):
    path = write("dataset,classifier,a,b\nx,lb,1,2\nx,qb,3,4\ny,lb,5,6\n")
    read = read_scores(path, methods=["a", "b"])
    assert read.scores["a"].to_dict() == {"x, lb": 1, "x, qb": 3, "y, lb": 5}
    assert "differ only in 'classifier'" in read.dependence


@pytest.mark.parametrize(
    "text", ["fold,a,b\n1,.1,.2\n2,.3,.4", "model,fold,acc\na,1,.1\nb,1,.2\na,2,.3\nb,2,.4"]
)
def test_the_folds_of_one_dataset_are_ranked_and_known_to_share_their_data(write, text):
    read = read_scores(write(text))
    assert read.scores.to_numpy().tolist() == [[0.1, 0.2], [0.3, 0.4]]
    assert "share their data" in read.dependence


@pytest.mark.parametrize("frame", [FRAME, LONG], ids=["wide", "long"])
@pytest.mark.parametrize("methods", [["svm", "tree"], ["tree", "forest"]], ids=" ".join)
def test_an_unknown_method_is_refused(write, frame, methods):
    with pytest.raises(InputError, match=r"table.csv.*'tree'"):
        read_scores(write(frame.to_csv(index=False)), methods=methods)
