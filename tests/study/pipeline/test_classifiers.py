from numpy.testing import assert_array_equal

from setrules import load_posteriors


def test_one_new_file_is_a_classifier_and_variants_share_or_change_the_seed(project):
    models = project.package / "study/classifiers/builtin"
    (models / "net.py").write_text((models / "mlp.py").read_text().replace("= 1000", "= 3"))
    variants = {"twin": {"estimator": "net", "calibration": "none"}, "other": {"estimator": "net"}}
    project.configure(
        datasets=["vowel"], classifiers=["lb", "nb", "net"], custom_classifiers=variants
    )
    names = ("net", *variants)
    assert project.run("posteriors").jobs == {f"train/vowel/{name}" for name in names}
    net, twin, other = (
        load_posteriors(project.folder / f"data/posteriors/vowel/{name}/paper.npz")
        for name in names
    )
    assert_array_equal(twin.probabilities, net.uncalibrated)
    assert (other.uncalibrated != net.uncalibrated).all()
