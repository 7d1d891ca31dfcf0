#!/usr/bin/env bash
# Builds a stripped `ogive` with the cpu, wgpu and cuda backends, to copy to a Linux machine that has a GPU and no Rust.
# It needs no GPU, CUDA toolkit or LLVM here. There, the cuda backend needs NVIDIA's driver and the toolkit.
#
#   scripts/build-gpu-binary.sh [OUTPUT]     default: ogive-gpu, with ogive-gpu.gz beside it
#
# CUDARC_CUDA_VERSION names that machine's toolkit: 12080 for 12.8, 13000 for 13.0. PROFILE is cargo's.
# With PROGRAM=burn-tests it builds the Burn tests instead, for the CPU and CUDA, with fusion.
set -euo pipefail
output=$(realpath -m "${1:-ogive-gpu}")
profile=${PROFILE:-release}
cd "$(dirname "$0")/.."

case ${PROGRAM:-ogive} in
  ogive) program=(--package ogive-cli --bin ogive --features cuda) probe=devices ;;
  burn-tests) program=(--package ogive --test burn --features cuda,conformance,burn/fusion) probe=--list ;;
  *) echo "there is no program $PROGRAM: choose ogive or burn-tests" >&2; exit 2 ;;
esac

# CubeCL's CUDA runtime always depends on LLVM, but never calls it when it compiles through NVRTC, as ours does.
# DOCS_RS keeps its build from downloading LLVM, and the linker is told to leave LLVM's symbols unresolved.
built=$(DOCS_RS=1 CUDARC_CUDA_VERSION=${CUDARC_CUDA_VERSION:-12080} \
  cargo rustc --locked --profile "$profile" "${program[@]}" --message-format json-render-diagnostics -- \
  -C linker-features=-lld -C link-arg=-Wl,--unresolved-symbols=ignore-all | sed -n 's/.*"executable":"\([^"]*\)".*/\1/p')

strip -o "$output" "$built"
"$output" "$probe"
gzip --force --keep --best "$output"
ls -lh "$output" "$output.gz"
