# What .ci/run and the files in .ci/setup/ share. To run one slow test, source this and then the setup that it needs.

export CI_CACHE=${CI_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/lacuna-ci}
mkdir -p "$CI_CACHE"

cleanups=()
at_exit() { cleanups+=("$1"); }
trap 'for cleanup in "${cleanups[@]}"; do eval "$cleanup" || true; done' EXIT

apt_install() {
  dpkg -s "$@" >/dev/null 2>&1 && return
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}

step() { printf '\n== %s (at %s s)\n' "$1" "$SECONDS"; }

# Prints a folder that holds this major version of Node.
node_folder() {
  if [ "$(node -p 'parseInt(process.versions.node)')" = "$1" ]; then dirname "$(command -v node)" && return; fi
  [ -x "$CI_CACHE/node$1/bin/node" ] || micromamba create -q -y -p "$CI_CACHE/node$1" -c conda-forge "nodejs=$1" >&2
  echo "$CI_CACHE/node$1/bin"
}
