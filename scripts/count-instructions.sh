#!/usr/bin/env bash
# Prints the aarch64 instructions for each term of a few densities, interpreted and as generated code, from QEMU's trace.
set -euo pipefail
cd "$(dirname "$0")/.."
source .ci/aarch64-tools
cargo build --quiet "${backend[@]}" --target $linux --example instructions \
  --config=profile.dev.package.ogive-cpu.{debug-assertions,overflow-checks}=false
names=$(mktemp)
trap 'rm "$names"' EXIT

for jit in 0 1; do
  echo "OGIVE_JIT=$jit"
  # QEMU lists a block's instructions once, just before it first reports running that block.
  counts=$(OGIVE_JIT=$jit $emulator -strace -d in_asm,exec,nochain \
    "$CARGO_TARGET_DIR/$linux/debug/examples/instructions" 2>&1 >"$names" | awk '
    /^Trace/ { if (listed) size[$3] = listed; listed = 0; total += size[$3]; next }
    /^0x/ { listed++ }
    /getpid\(/ { mark = marks++ % 6; at[mark] = total }
    /getpid\(/ && mark == 5 { printf "%.1f\n", (at[5] - at[4] - (at[3] - at[2])) / 4096 }')
  paste "$names" - <<<"$counts"
done
