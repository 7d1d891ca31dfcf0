import re

import pytest
from families import ROOT


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_examples_run(page):
    """A page's blocks are one program."""
    text, scope = (ROOT / page).read_text(encoding="utf-8"), {"__name__": "example"}
    blocks = list(re.finditer(r"(?ms)^```python\n(.*?)^```", text))
    assert blocks
    for block in blocks:
        # A traceback then gives the line of the page.
        exec(compile("\n" * text.count("\n", 0, block.start(1)) + block[1], ROOT / page, "exec"), scope)
