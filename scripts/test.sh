#!/usr/bin/env bash
# Runs the Rust tests and the Python package's. For those it installs the package and its peers in an environment of
# their own, which takes about 7 GB with PyTorch. It needs Python 3.11 or later.
#
#   scripts/test.sh [rust] [install] [python]     default: all. `python` needs an earlier `install`
set -euo pipefail
cd "$(dirname "$0")/.."
cache=${XDG_CACHE_HOME:-$HOME/.cache}/ogive
bin=$cache/python/bin

[ $# -gt 0 ] || set -- rust install python
for step in "$@"; do
  case $step in
    rust) cargo test --locked --workspace ;;
    install)
      python3 -m venv "$cache/python"
      "$bin/pip" install --quiet uv
      "$bin/uv" pip install --quiet --python "$bin/python" --requirement python/requirements.txt
      # A debug build takes a fifth of the time, and checks for overflow.
      CARGO_TARGET_DIR=$cache/target-python "$bin/pip" install --quiet --force-reinstall --no-deps . \
        --config-settings "maturin.build-args=--profile ${PROFILE:-dev}" ;;
    python) "$bin/pytest" --quiet ;;
    *) echo "there is no step $step: choose rust, install or python" >&2; exit 2 ;;
  esac
done
