from pathlib import Path

import pytest

from setrules.study.configuration import check_overrides, config_files, validated

CHECKOUT = Path(__file__).parents[2]


def bomb(pattern):
    """Eight levels of nine aliases each, in a few hundred characters."""
    levels = [f"a{n + 1}: &a{n + 1} {pattern.format(', '.join([f'*a{n}'] * 9))}" for n in range(8)]
    return "{a0: &a0 {x: 1}, " + ", ".join(levels) + "}"


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def error_of(capsys):
    def call(function, *arguments):
        with pytest.raises(SystemExit, match="2"):
            function(*arguments)
        return capsys.readouterr().err

    return call


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ("[" * 21 + "1" + "]" * 21, "more than 20 levels"),
        ("{a: " * 5000 + "1" + "}" * 5000, "more than 20 levels"),
        ("&a [*a]", "refers to itself"),
        ("&a {b: *a}", "refers to itself"),
        (bomb("[{}]"), "200,000 characters"),
        (bomb("{{<<: [{}]}}"), "200,000 characters"),
        ("x" * 200_001, "200,000 characters"),
        ("[{a: 1, a: 2}]", "a is set twice"),
    ],
    ids=["deep", "deeper", "own list", "own map", "aliases", "merges", "long", "twice"],
)
def test_yaml_past_the_limits_is_refused_by_the_name_of_its_source(error_of, value, message):
    for name in ("config.yaml", "more.yaml"):
        Path(name).write_text(f"simulation: {value}")
    errors = {
        "config.yaml": error_of(config_files, CHECKOUT),
        "more.yaml": error_of(check_overrides, ["more.yaml"], []),
        "--config simulation": error_of(check_overrides, [], [f"simulation={value}"]),
    }
    for source, error in errors.items():
        assert source in error
        assert message in error


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"seed: 1\nsimulation:\n  draws: 2\n  draws: 3\n", "line 4: draws is set twice"),
        (b"- seed\n", "key: value"),
        (b"# caf\xe9\n", "UTF-8"),
        (b"mirror: 2020-13-45\n", "config.yaml is not valid YAML"),
        (b"seed: !number 1\n", "config.yaml is not valid YAML"),
    ],
)
def test_a_broken_config_file_is_explained(error_of, content, message):
    Path("config.yaml").write_bytes(content)
    assert message in error_of(config_files, CHECKOUT)


def test_a_config_file_of_comments_is_passed_over():
    Path("config.yaml").write_text("# seed: 1\n")
    assert config_files(CHECKOUT) == [CHECKOUT.resolve() / "config.yaml"]


def test_aliases_within_the_limits_and_values_that_are_not_yaml_pass():
    Path("config.yaml").write_text("classifier_settings: {lb: &a {}, qb: {<<: *a}}")
    check_overrides(["config.yaml"], ["mirror=*[odd", "seed="])
    assert config_files(CHECKOUT)[-1] == Path("config.yaml").resolve()


@pytest.mark.parametrize("key", ["folds", "inner_folds", "bootstrap", "thresholds"])
def test_a_billion_is_refused_and_the_error_names_the_source_that_set_it(error_of, key):
    files = [Path("a.yaml"), Path("b.yaml"), Path("c.yaml")]
    for path, text in zip(files, [f"{key}: 1", f"{key}: {10**9}", "seed: 1"], strict=True):
        path.write_text(text)
    error = error_of(validated, {key: 10**9, "seed": 1}, files)
    assert f"{key}: Input should be less than" in error
    assert error.endswith("Mend this in b.yaml.\n")
    assert error_of(validated, {key: 10**8}, files).endswith("Mend this in --config.\n")
