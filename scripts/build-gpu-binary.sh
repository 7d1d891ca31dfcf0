#!/usr/bin/env bash
# Builds a stripped `ogive` with the cpu, wgpu and cuda backends, to copy to a Linux machine that has a GPU and no Rust.
# It needs no GPU, CUDA toolkit or LLVM here. There, the cuda backend needs NVIDIA's driver and the toolkit.
#
#   scripts/build-gpu-binary.sh [OUTPUT]     default: ogive-gpu, with ogive-gpu.gz beside it
#
# CUDARC_CUDA_VERSION names that machine's toolkit: 12080 for 12.8, 13000 for 13.0. PROFILE is cargo's.
set -euo pipefail
output=$(realpath -m "${1:-ogive-gpu}")
profile=${PROFILE:-release}
cd "$(dirname "$0")/.."

# CubeCL's CUDA runtime always depends on LLVM, but never calls it when it compiles through NVRTC, as ours does.
# DOCS_RS keeps its build from downloading LLVM, and the linker is told to leave LLVM's symbols unresolved.
DOCS_RS=1 CUDARC_CUDA_VERSION=${CUDARC_CUDA_VERSION:-12080} \
  cargo rustc --locked --profile "$profile" --package ogive-cli --bin ogive --features cuda -- \
  -C linker-features=-lld -C link-arg=-Wl,--unresolved-symbols=ignore-all

strip -o "$output" "${CARGO_TARGET_DIR:-target}/${profile/#dev/debug}/ogive"
"$output" devices
gzip --force --keep --best "$output"
ls -lh "$output" "$output.gz"
