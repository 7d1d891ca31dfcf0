import runpy
import tomllib
from pathlib import Path

from families import ROOT

import ogive


def test_the_generated_files_match_the_catalogue():
    for path, text in runpy.run_path(ROOT / "python/generate.py")["sources"]().items():
        assert path.read_text(encoding="utf-8") == text, "run python/generate.py"


def test_the_package_is_typed_and_has_the_crates_version():
    assert {"py.typed", "_native.pyi"} <= {path.name for path in Path(ogive.__file__).parent.iterdir()}
    assert ogive.__version__ == tomllib.loads((ROOT / "Cargo.toml").read_text())["workspace"]["package"]["version"]
