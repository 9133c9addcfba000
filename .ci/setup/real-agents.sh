# The programs behind the harness presets, which the slow tests run against a scripted model on loopback.
# shellcheck source=/dev/null
[ -n "${LACUNA_TEST_PYTHON:-}" ] || source .ci/setup/python.sh

export LACUNA_TEST_AGENTS="$CI_CACHE/agents"
agents_node=$(node_folder 24)
agents_npm=(@earendil-works/pi-coding-agent@1.10.0 @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3
  opencode-ai@1.19.5 openclaw@2026.9.6)

agents_install() (
  prefix=$LACUNA_TEST_AGENTS/npm PATH=$agents_node:$PATH
  rm -rf "$prefix"
  npm install --global --prefix "$prefix" --ignore-scripts --loglevel=error --no-audit --no-fund "${agents_npm[@]}"
  # These do not start until their own install script has run. Their dependencies' scripts are not needed.
  for name in @anthropic-ai/claude-code opencode-ai openclaw; do
    npm run --silent --prefix "$prefix/lib/node_modules/$name" postinstall
  done
  echo "${agents_npm[*]}" >"$prefix/installed"
)

if [ "$(cat "$LACUNA_TEST_AGENTS/npm/installed" 2>/dev/null)" != "${agents_npm[*]}" ]; then agents_install; fi
python_environment agents/mini-swe-agent mini-swe-agent==2.4.6
python_environment agents/openhands --no-deps --requirement .ci/setup/openhands.txt

# The sandbox shows the toolchains on PATH, so the interpreter behind the virtual environments is named too.
agents_python=$(dirname "$(readlink -f "$LACUNA_TEST_PYTHON")")
export LACUNA_TEST_AGENTS_PATH="$LACUNA_TEST_AGENTS/npm/bin:$agents_node:$agents_python"
LACUNA_TEST_AGENTS_PATH+=":$LACUNA_TEST_AGENTS/mini-swe-agent/bin:$LACUNA_TEST_AGENTS/openhands/bin"
