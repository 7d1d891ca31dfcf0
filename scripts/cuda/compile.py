"""Compiles the sources from the example `cuda_sources` with NVRTC, and reports registers and spills.

It needs no GPU. It names every density that spills in f32, and fails if one spills much or a kernel does not compile.
"""

import argparse
import csv
import ctypes
import functools
import os
import re
import statistics
import sys
import sysconfig
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

TOOLKIT = Path(sysconfig.get_path("purelib")) / "nvidia" / "cu13"
ARCHITECTURES = ("sm_80", "sm_90")
# The goal is 0. But CubeCL's launch bounds let the assembler spill a few registers to run one more block at once.
MAX_SPILLED_BYTES = 64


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


def compile_kernel(path: Path, architecture: str) -> Result:
    library, program, size = nvrtc(), ctypes.c_void_p(), ctypes.c_size_t()
    flags = [f"-arch={architecture}", f"-I{TOOLKIT}/include", f"-I{TOOLKIT}/cccl/include", "--ptxas-options=-v"]
    options = (ctypes.c_char_p * len(flags))(*(flag.encode() for flag in flags))
    library.nvrtcCreateProgram(ctypes.byref(program), path.read_bytes(), path.name.encode(), 0, None, None)
    status = library.nvrtcCompileProgram(program, len(flags), options)
    library.nvrtcGetProgramLogSize(program, ctypes.byref(size))
    buffer = ctypes.create_string_buffer(size.value)
    library.nvrtcGetProgramLog(program, buffer)
    library.nvrtcDestroyProgram(ctypes.byref(program))
    log = buffer.value.decode()
    registers = re.search(r"Used (\d+) registers", log)
    if status != 0 or registers is None:
        raise RuntimeError(f"{path.name} does not compile for {architecture}:\n{log}")
    spilled = sum(map(int, re.findall(r"(\d+) bytes spill stores", log)))
    group, op, dtype, launch = path.stem.split(".")
    return Result(group, op, dtype, launch, architecture, int(registers[1]), spilled)


def jobs(paths: list[Path], quick: bool) -> list[tuple[Path, str]]:
    """Every kernel for every architecture, or with `quick` for one, by turns. The largest come first."""
    paths = sorted(paths, key=lambda path: (-path.stat().st_size, path))
    if quick:
        return [(path, ARCHITECTURES[index % len(ARCHITECTURES)]) for index, path in enumerate(paths)]
    return [(path, architecture) for path in paths for architecture in ARCHITECTURES]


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
    parser.add_argument("--quick", action="store_true", help="compile each kernel for one architecture only")
    args = parser.parse_args()
    work = jobs(list(args.folder.glob("*.cu")), args.quick)
    if not work:
        sys.exit(f"{args.folder} holds no sources")
    with ProcessPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = sorted(pool.map(compile_kernel, *zip(*work, strict=True)))
    with (args.folder / "registers.csv").open("w", newline="") as file:
        csv.writer(file).writerows([Result._fields, *results])
    summarise(results)
    spills = [r for r in results if (r.group, r.dtype) == ("density", "f32") and r.spilled_bytes]
    for spill in spills:
        print(f"{spill.op} spills {spill.spilled_bytes} bytes in f32 on {spill.architecture}")
    if any(spill.spilled_bytes > MAX_SPILLED_BYTES for spill in spills):
        sys.exit(f"an f32 density spills more than {MAX_SPILLED_BYTES} bytes")


if __name__ == "__main__":
    main()
