"""Apply each rule in a folder of released files, and compare its sets with those it gave then."""

import json
import sys
from pathlib import Path

import setrules

folder = Path(sys.argv[1])
sys.path.append(str(folder))
expected = json.loads((folder / "rules/sets.json").read_text())
for name, words in expected["sets"].items():
    rule = setrules.load_rule(folder / f"rules/{name}.json", allow_import=True)
    sets = rule.predict_set(expected["probabilities"], expected["ids"]).astype(int)
    if " ".join("".join(map(str, row)) for row in sets) != words:
        sys.exit(f"The rule {name} gives other sets.")
