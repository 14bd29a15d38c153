import json
from pathlib import Path

CHECKOUT = Path(__file__).parents[1]


def test_the_readme_names_the_host_versions_that_are_tested():
    pins = json.loads((CHECKOUT / "tests/real_hosts/package.json").read_text())["dependencies"]
    readme = (CHECKOUT / "README.md").read_text(encoding="utf-8")
    assert pins
    assert [package for package, version in pins.items() if version not in readme] == []
