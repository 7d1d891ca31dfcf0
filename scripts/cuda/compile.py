"""Compiles the sources from the example `cuda_sources` with NVRTC, and checks their machine code.

It needs no GPU. It fails if a kernel does not compile or lacks an instruction that its speed depends on, or if an f32
density, GLM or fit spills.
"""

import argparse
import csv
import ctypes
import functools
import os
import re
import statistics
import subprocess
import sys
import sysconfig
import tempfile
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

TOOLKIT = Path(sysconfig.get_path("purelib")) / "nvidia" / "cu13"
# The bytes that the pinned assembler spills in these, to run one more block at once. CubeCL cannot forbid that.
KNOWN_SPILLS = {
    "beta_proportion_logit_glm_lpdf": 20,
    "beta_proportion_lpdf-scalars": 8,
    "dirichlet_multinomial_lpmf": 64,
    "exp_mod_normal_lpdf": 24,
    "exp_mod_normal_lpdf-scalars": 4,
    "multinomial_lpmf": 16,
}
# What some kernels' machine code must hold on sm_90: 16-byte loads and stores, shuffles, votes and shared atomics.
REQUIRED = {
    "function.expit.f32.0": ("LDG.E.128", "STG.E.128"),
    "function.lgamma.f64.0": ("LDG.E.128", "STG.E.128"),
    "density.normal_lpdf.f32.0": ("LDG.E.128", "STG.E.128", "SHFL"),
    "pattern.glm-200-columns.f32.0": ("LDG.E.128", "SHFL"),
    "pattern.matmul-9000-200-100.f32.0": ("LDS.128", "STG.E.128"),
    "route.sum-long.f32.0": ("LDG.E.128", "SHFL"),
    "route.logsumexp-rows.f32.0": ("LDG.E.128", "SHFL"),
    "route.cumsum.f32.0": ("LDG.E.128", "STG.E.128", "SHFL"),
    "route.sort-long.f32.0": ("ATOMS",),
    "route.sort-long.f32.2": ("VOTE",),
    "route.select-medium.f32.0": ("LDG.E.128", "ATOMS"),
}


class Result(NamedTuple):
    """What the assembler says of one kernel."""

    group: str
    op: str
    dtype: str
    launch: str
    architecture: str
    registers: int
    spilled_bytes: int


@functools.cache
def nvrtc() -> ctypes.CDLL:
    # NVRTC asks for its builtins by name, and finds them if they are already loaded.
    ctypes.CDLL(str(next(TOOLKIT.glob("lib/libnvrtc-builtins.so.*"))))
    return ctypes.CDLL(str(TOOLKIT / "lib" / "libnvrtc.so.13"))


def require_instructions(name: str, program: ctypes.c_void_p) -> None:
    size = ctypes.c_size_t()
    nvrtc().nvrtcGetCUBINSize(program, ctypes.byref(size))
    binary = ctypes.create_string_buffer(size.value)
    nvrtc().nvrtcGetCUBIN(program, binary)
    with tempfile.NamedTemporaryFile() as file:
        Path(file.name).write_bytes(binary.raw)
        code = subprocess.check_output([TOOLKIT / "bin" / "nvdisasm", "--print-code", file.name], text=True)
    if missing := [instruction for instruction in REQUIRED[name] if instruction not in code]:
        raise RuntimeError(f"the machine code of {name} has no {' or '.join(missing)}")


def compile_kernel(path: Path, architecture: str) -> Result:
    library, program, size = nvrtc(), ctypes.c_void_p(), ctypes.c_size_t()
    flags = [f"-arch={architecture}", f"-I{TOOLKIT}/include", f"-I{TOOLKIT}/cccl/include", "--ptxas-options=-v"]
    options = (ctypes.c_char_p * len(flags))(*(flag.encode() for flag in flags))
    library.nvrtcCreateProgram(ctypes.byref(program), path.read_bytes(), path.name.encode(), 0, None, None)
    status = library.nvrtcCompileProgram(program, len(flags), options)
    library.nvrtcGetProgramLogSize(program, ctypes.byref(size))
    buffer = ctypes.create_string_buffer(size.value)
    library.nvrtcGetProgramLog(program, buffer)
    log = buffer.value.decode()
    registers = re.search(r"Used (\d+) registers", log)
    if status != 0 or registers is None:
        raise RuntimeError(f"{path.name} does not compile for {architecture}:\n{log}")
    if path.stem in REQUIRED and architecture == "sm_90":
        require_instructions(path.stem, program)
    library.nvrtcDestroyProgram(ctypes.byref(program))
    spilled = sum(map(int, re.findall(r"(\d+) bytes spill stores", log)))
    group, op, dtype, launch = path.stem.split(".")
    return Result(group, op, dtype, launch, architecture, int(registers[1]), spilled)


def jobs(paths: list[Path]) -> list[tuple[Path, str]]:
    """The kernels for sm_90, the largest first, and some of every kind for the oldest cards that NVRTC serves."""
    paths = sorted(paths, key=lambda path: (-path.stat().st_size, path))
    varied = [path for path in paths if re.match(r"(pattern|route)\..*\.(f32|both)\.", path.name)]
    return [(path, "sm_90") for path in paths] + [(path, "sm_75") for path in varied]


def is_quick(name: str) -> bool:
    """The kernels that are left out take most of the time, and are made of the same instructions as the rest."""
    return name in REQUIRED or not re.match(
        r"function\..*_(cdf|lccdf|linterval|icdf)\.|(function|density)\..*\.f64\.", name
    )


def summarise(results: list[Result]) -> None:
    groups = defaultdict(list)
    for result in results:
        groups[result.group, result.dtype if result.dtype in ("f32", "f64") else "other"].append(result)
    print("| Kernels | Type | Compilations | Median registers | Most registers | With spills |")
    print("|---|---|--:|--:|---|--:|")
    for (group, dtype), members in sorted(groups.items()):
        median = statistics.median_high(member.registers for member in members)
        most = max(members, key=lambda member: member.registers)
        spills = sum(member.spilled_bytes > 0 for member in members)
        print(f"| {group} | {dtype} | {len(members)} | {median} | {most.registers} (`{most.op}`) | {spills} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds the sources, and takes registers.csv")
    parser.add_argument("--quick", action="store_true", help="leave out most cdfs, and most formulas in f64")
    args = parser.parse_args()
    paths = [path for path in args.folder.glob("*.cu") if not args.quick or is_quick(path.stem)]
    if absent := REQUIRED.keys() - {path.stem for path in paths}:
        sys.exit(f"{args.folder} lacks the sources of {', '.join(sorted(absent))}")
    work = jobs(paths)
    with ProcessPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = sorted(pool.map(compile_kernel, *zip(*work, strict=True)))
    with (args.folder / "registers.csv").open("w", newline="") as file:
        csv.writer(file).writerows([Result._fields, *results])
    summarise(results)
    likelihoods = [r for r in results if r.group == "density" or re.search("glm|fit", r.op)]
    spills = [r for r in likelihoods if (r.dtype, r.architecture) == ("f32", "sm_90") and r.spilled_bytes]
    for spill in spills:
        print(f"{spill.op} spills {spill.spilled_bytes} bytes in f32")
    if worse := [spill.op for spill in spills if spill.spilled_bytes > KNOWN_SPILLS.get(spill.op, 0)]:
        sys.exit(f"these spill more than is known: {', '.join(worse)}")


if __name__ == "__main__":
    main()
