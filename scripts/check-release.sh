#!/usr/bin/env bash
# What a release must pass beside .ci/run: the checks that are too slow for every change. Installs what it needs, on Debian.
#
#   scripts/check-release.sh [api] [outside] [properties] [sanitizer] [neon] [drivers] [simulator] [cuda] [fusion] [docs]     default: all
set -euo pipefail
cd "$(dirname "$0")/.."

# Programs that were written against these commits must keep working.
releases=(c991e02)
crates=(ogive ogive-core ogive-cpu ogive-cubecl ogive-wgpu ogive-cuda ogive-conformance)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/ogive
work=$cache/release
export CARGO_INCREMENTAL=0
mkdir -p "$work"

# Unpacks a commit, and prints where.
sources() {
  [ -d "$work/$1" ] || git archive --prefix="$1/" "$1" | tar -x -C "$work"
  echo "$work/$1"
}

# Writes rustdoc's JSON for the workspace in $1 to the folder $2. Left to itself, cargo-semver-checks would build Burn for each crate.
describe() {
  rm -rf "$2" "$work/api/doc"
  (
    cd "$1"
    export RUSTC_BOOTSTRAP=1 CARGO_TARGET_DIR=$work/api
    export RUSTDOCFLAGS="-Z unstable-options --output-format=json --document-private-items --document-hidden-items --cap-lints=allow"
    # Cargo would take one workspace's crates for the other's.
    cargo clean "${crates[@]/#/--package=}"
    cargo doc --locked --no-deps --lib "${crates[@]/#/--package=}" --features ogive/wgpu,ogive/conformance
  )
  cp -r "$work/api/doc" "$2"
}

api() {
  cargo install --locked --debug --config profile.dev.debug=false --root "$cache/semver" cargo-semver-checks@0.51.0
  describe . "$work/current.json"
  for release in "${releases[@]}"; do
    describe "$(sources "$release")" "$work/released.json"
    for crate in "${crates[@]//-/_}"; do
      echo "$crate against $release"
      "$cache/semver/bin/cargo-semver-checks" semver-checks --release-type minor \
        --baseline-rustdoc "$work/released.json/$crate.json" --current-rustdoc "$work/current.json/$crate.json"
    done
  done
}

# Runs each release's own examples in a crate that gets the committed Ogive as users do: by git URL, with no lock file.
outside() {
  local from="git = \"file://$PWD\", rev = \"$(git rev-parse HEAD)\"" crate=$work/outside
  for release in "${releases[@]}"; do
    rm -rf "$crate" && mkdir -p "$crate/src/bin"
    cp -r "$(sources "$release")"/{ogive/examples/own_density.rs,conformance/examples/scalar_backend} "$crate/src/bin"
    cat >"$crate/Cargo.toml" <<END
[package]
name = "outside"
edition = "2024"

[dependencies]
ogive = { $from, features = ["wgpu", "conformance"] }
ogive-conformance = { $from }
ogive-core = { $from }
ogive-cpu = { $from }

[profile.dev]
debug = false

[workspace]
END
    for program in own_density scalar_backend; do
      (cd "$crate" && CARGO_TARGET_DIR=$work/outside-target cargo run --bin "$program")
    done
  done
}

properties() {
  OGIVE_POINTS=5000 OGIVE_SEED=1 cargo test --locked --release --package ogive-core --features catalogue --test properties
}

# The stable toolchain ships the runtime, and RUSTC_BOOTSTRAP unlocks the flag. Naming the target keeps it off build scripts.
# Leaks are not errors: compiled programs last as long as the process, so the JIT's tests leak theirs on purpose.
sanitizer() {
  ASAN_OPTIONS=detect_leaks=0 RUSTC_BOOTSTRAP=1 RUSTFLAGS=-Zsanitizer=address CARGO_TARGET_DIR=$work/sanitizer \
    cargo test --locked --package ogive-cpu --tests --target "$(rustc --print host-tuple)"
}

neon() {
  .ci/aarch64
}

drivers() {
  cargo build --locked --release --package ogive-cli
  export OGIVE=${CARGO_TARGET_DIR:-target}/release/ogive
  .ci/driver lavapipe "$OGIVE" conform --backend wgpu
  # Intel's and AMD's subgroups may be wider than those that the kernels count on.
  for size in 8 16; do
    LP_NATIVE_VECTOR_WIDTH=512 OGIVE_TEST_SUBGROUP=$size .ci/driver lavapipe cargo test --locked --workspace --test kernels
  done
  .ci/driver opengl "$OGIVE" conform --backend wgpu
  .ci/driver opengl cargo test --locked --workspace --test burn --example rand_hie --example burn_module
  .ci/driver swiftshader "$OGIVE" conform --backend wgpu --quick
}

simulator() {
  local -x CUDARC_CUDA_VERSION=13000 OGIVE=$work/ogive-gpu
  scripts/build-gpu-binary.sh "$OGIVE"
  .ci/driver cuda "$OGIVE" conform --backend cuda
  PROGRAM=burn-tests PROFILE=dev scripts/build-gpu-binary.sh "$work/burn-tests"
  .ci/driver cuda "$work/burn-tests"
}

cuda() {
  .ci/cuda
}

fusion() {
  cargo build --locked --package ogive-cli
  .ci/driver lavapipe cargo test --locked --workspace --features burn/fusion --test burn
}

docs() {
  RUSTDOCFLAGS="-D warnings" cargo doc --locked --workspace --no-deps
}

[ $# -gt 0 ] || set -- api outside properties sanitizer neon drivers simulator cuda fusion docs
for check in "$@"; do
  printf '\n== %s (at %d s)\n' "$check" "$SECONDS"
  case $check in
    api | outside | properties | sanitizer | neon | drivers | simulator | cuda | fusion | docs) "$check" ;;
    *) echo "there is no check $check: choose api, outside, properties, sanitizer, neon, drivers, simulator, cuda, fusion or docs" >&2; exit 2 ;;
  esac
done
printf '\n== Passed (at %d s)\n' "$SECONDS"
