"""Rules for the source that no linter checks."""

import ast
from collections import defaultdict

from support import CHECKOUT


def test_no_class_name_means_two_things():
    places = defaultdict(list)
    for path in (CHECKOUT / "reviewstate").rglob("*.py"):
        for node in ast.parse(path.read_text()).body:
            if isinstance(node, ast.ClassDef):
                places[node.name.lstrip("_")].append(path)
    assert len(places) > 100
    assert {name: paths for name, paths in places.items() if len(paths) > 1} == {}
