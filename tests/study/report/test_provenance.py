import hashlib

from setrules.study.report.provenance import provenance


def test_it_holds_the_hashes_of_the_users_own_code_and_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    contents = {"my_rule_module.py": b"# mine\n", "wine.csv": b"a,label\n"}
    for name, content in contents.items():
        (tmp_path / name).write_bytes(content)
    recipe = {
        "wildcards": {"dataset": "wine"},
        "files": [["wine.csv", ""]],
        "code": {"my_rule_module": "", "setrules.base": ""},
    }
    found = provenance(
        {"seed": 0}, [], [{"dataset": "wine", "sha256": ""}], [recipe], opened=["wine.csv"]
    )
    code, data = (hashlib.sha256(content).hexdigest() for content in contents.values())
    assert found["own_code"] == {"modules": {"my_rule_module": code}, "files": {"wine.csv": data}}
    assert found["datasets"]["wine"]["files"] == {"wine.csv": data}
