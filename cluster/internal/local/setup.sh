# shellcheck shell=bash
# Sourced by check and demo, in the module's folder. Finds or installs Temporal,
# and leaves no process or temporary file behind, however the script ends.

if [ -z "${GOGLM_TEMPORAL:-}" ]; then
  prefix=${GOGLM_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/goglm/tools}/temporal
  GOGLM_TEMPORAL=$(command -v temporal || echo "$prefix/bin/temporal")
  if [ ! -x "$GOGLM_TEMPORAL" ]; then
    if ! command -v micromamba >/dev/null; then
      echo "install Temporal's command (temporal), or micromamba so that this script can" >&2
      exit 1
    fi
    echo "Installing Temporal in $prefix"
    micromamba create -q -y -p "$prefix" -c conda-forge temporalio-cli
  fi
fi
export GOGLM_TEMPORAL

scratch=$(mktemp -d)
export TMPDIR=$scratch
group=
end_group() {
  [ -z "$group" ] || { kill -KILL -- "-$group" && wait "$group"; } 2>/dev/null || true
  group=
}
trap 'end_group; rm -rf "$scratch"' EXIT
trap 'exit 130' INT TERM HUP

# supervise runs a command in a process group of its own, and then ends what is left of that.
supervise() {
  set -m
  "$@" </dev/null &
  group=$!
  set +m
  wait "$group"
  end_group
}
