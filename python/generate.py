"""Writes `ogive/special.py` and `ogive/dist/__init__.py` from the catalogue of the installed package.

Each function and family takes its summary from the documentation of the Rust item with its name. Run this after adding
one. A test fails until you do.
"""

import keyword
import re
import subprocess
import sys
import textwrap
from pathlib import Path
from typing import Any

import scipy.special

from ogive import _native

HERE = Path(__file__).parent
RUST = HERE.parent / "ogive" / "src"
NOTICE = "# Written by generate.py from Ogive's catalogue. Do not edit.\n"
OPS = {name: _native.describe(name) for name in _native.op_names()}
ITEM = re.compile(r"((?:^ *///.*\n)+)((?:^ *#\[doc\(alias.*\n)*) *(?:pub (?:type|fn) )?(\w+)", re.MULTILINE)
SHAPES = ["", "a vector along the last axis; each element is ", "a matrix in the last two axes; each element is "]
PARTS = {"cdf": "cdf", "icdf": "quantile", "mean": "mean", "mode": "mode", "entropy": "entropy", "kl": "divergence"}


def documented(paths: list[Path]) -> dict[str, tuple[str, list[str]]]:
    """The first paragraph and the aliases of each item in some Rust files, under its name and under each alias."""
    items: dict[str, tuple[str, list[str]]] = {}
    for comment, attributes, name in ITEM.findall("".join(path.read_text() for path in paths)):
        paragraph = " ".join(re.sub(r"(?m)^ */// ?", "", comment).split("\n\n")[0].split())
        # A link to a Rust item keeps only its text.
        summary = re.sub(r"\[(`[^`]+`)\]", r"\1", paragraph).replace("::", ".")
        aliases = re.findall(r'"(\w+)"', attributes)
        items |= dict.fromkeys([name, *aliases], (summary, aliases))
    return items


def docstring(paragraphs: list[str], lines: list[str], depth: int) -> str:
    blocks = [textwrap.fill(paragraph, 114 - 4 * depth) for paragraph in paragraphs]
    body = "\n\n".join([*blocks, *(["\n".join(lines)] if lines else [])])
    return textwrap.indent(f'"""{body}{chr(10) * (chr(10) in body)}"""\n', "    " * depth)


def name_of(arg: dict[str, Any]) -> str:
    return str(arg["name"] + "_" * keyword.iskeyword(arg["name"]))


def signature(args: list[dict[str, Any]]) -> list[str]:
    return [f"{name_of(arg)}: Operand" for arg in args]


def special() -> str:
    docs, functions, exported = documented([RUST / "special.rs"]), [], []
    for name, op in OPS.items():
        if op["kind"] == "Function":
            summary, aliases = docs[name]
            aliases = [alias for alias in aliases if hasattr(scipy.special, alias)]
            exported += [name, *aliases]
            functions.append(
                f"def {name}({', '.join(signature(op['args']))}) -> Array:\n{docstring([summary], [], 1)}"
                f"    return evaluate({ {'op': {'name': name}} }, {', '.join(map(name_of, op['args']))})\n"
                + "".join(f"{alias} = {name}\n" for alias in aliases)
            )
    about = "Special functions, element by element. Arguments broadcast, and outside its domain a function gives NaN."
    imports = "from ._arrays import Array, Operand\nfrom ._dispatch import evaluate\n"
    return f'{NOTICE}"""{about}"""\n\n{imports}\n__all__ = {sorted(exported)}\n' + "\n".join(functions)


def class_name(family: str) -> str:
    return "".join(word.capitalize() for word in family.split("_"))


def domains(args: list[dict[str, Any]]) -> list[str]:
    described = [f"{name_of(arg)} : {SHAPES[arg['row_axes']]}{arg['domain']}" for arg in args]
    return ["Parameters", "----------", *described] if args else []


def regression(name: str, of: str, summary: str) -> str:
    args = [arg for arg in OPS[name]["args"][1:] if not arg["optional"]]
    given, parameters = ", ".join(f"{name_of(arg)}={name_of(arg)}" for arg in args), ", ".join(signature(args))
    return (
        f"    @staticmethod\n    def glm({parameters}, *, offset: Operand | None = None) -> Regression:\n"
        f"{docstring([summary], [], 2)}        return Regression({name!r}, {of}, offset, {given})\n"
    )


def ends(stem: str, outcome: dict[str, Any], args: list[dict[str, Any]]) -> str:
    """A line that names the parameters which bound the support, if any do. The quantiles at 0 and 1 show them."""
    if f"{stem}_icdf" not in OPS:
        return ""
    values = [0.3 if arg["ends"][1] == 1 else index + 2.0 for index, arg in enumerate(args)]
    quantiles = _native.evaluate({"op": {"name": f"{stem}_icdf"}}, ([0.0, 1.0], *values))
    pairs = zip(quantiles, outcome["ends"], strict=True)
    names = tuple(None if end == fixed else name_of(args[values.index(end)]) for end, fixed in pairs)
    return f"    _ends = {names!r}\n" * any(names)


def family(density: str, docs: dict[str, tuple[str, list[str]]]) -> str:
    stem, suffix = density.rsplit("_", 1)
    outcome, *args = [arg for arg in OPS[density]["args"] if not arg["optional"]]
    names = [name_of(arg) for arg in args]
    paragraphs = [docs[density][0], f"An outcome is {SHAPES[outcome['row_axes']]}{outcome['domain']}."]
    if lacking := [part for op, part in PARTS.items() if f"{stem}_{op}" not in OPS]:
        paragraphs[1] += f" It has no {', '.join(lacking[:-1])}{' or ' * (len(lacking) > 1)}{lacking[-1]}."
    parameters, lines, extra = signature(args), domains(args), ""
    fields = [f"self.{name} = {name}" for name in names]
    if outcome["row_axes"] > max((arg["row_axes"] for arg in args), default=0):
        parameters.insert(0, "dim: int")
        lines.insert(2, "dim : the size of a draw")
        fields.insert(0, "self.dim = operator.index(dim)")
        extra = f"    def _draw_axes(self) -> list[int]:\n        return [self.dim] * {outcome['row_axes']}\n"
    initialiser = f"    def __init__({', '.join(['self', *parameters])}) -> None:\n" * bool(fields)
    initialiser += "".join(f"        {field}\n" for field in fields)
    glms = [name for name, op in OPS.items() if op["kind"] == "Glm" and op["base"] == density]
    glms += [name for name in [f"{stem}_glm_{suffix}"] if name in OPS and not glms]
    return (
        f"class {class_name(stem)}(Distribution):\n{docstring(paragraphs, lines, 1)}\n"
        f"    _family, _density, _names = {stem!r}, {density!r}, {tuple(names)!r}\n{ends(stem, outcome, args)}\n"
        f"{initialiser}{extra}" + "".join(regression(name, class_name(stem), docs[name][0]) for name in glms)
    )


def dist() -> str:
    docs = documented(sorted((RUST / "dist").glob("*.rs")))
    has_design = {name for name, op in OPS.items() if any(arg["role"] == "Design" for arg in op["args"])}
    densities = [name for name, op in OPS.items() if op["kind"] in ("Density", "Rows") and name not in has_design]
    exported = sorted(["Distribution", "Regression", *(class_name(name.rsplit("_", 1)[0]) for name in densities)])
    about = "Distributions and generalised linear models, with Stan's names and parameters."
    imports = "import operator\n\nfrom .._arrays import Operand\nfrom ._distribution import Distribution, Regression\n"
    return f'{NOTICE}"""{about}"""\n\n{imports}\n__all__ = {exported}\n' + "\n".join(family(d, docs) for d in densities)


def sources() -> dict[Path, str]:
    """What each generated file should hold."""
    unformatted = {HERE / "ogive" / "special.py": special(), HERE / "ogive" / "dist" / "__init__.py": dist()}
    command = [sys.executable, "-m", "ruff", "format", "--stdin-filename"]
    return {
        path: subprocess.check_output([*command, path], input=text, encoding="utf-8")
        for path, text in unformatted.items()
    }


if __name__ == "__main__":
    for path, text in sources().items():
        path.write_text(text, encoding="utf-8")
