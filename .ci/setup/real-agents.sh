# The programs behind the harness presets, which the slow tests run against a scripted model on loopback.
# shellcheck source=/dev/null
[ -n "${LACUNA_TEST_PYTHON:-}" ] || source .ci/setup/python.sh

agents_npm=(@earendil-works/pi-coding-agent@1.10.0 @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3
  opencode-ai@1.19.5 openclaw@2026.9.6)
agents_pypi=(mini-swe-agent==2.4.6 openhands==1.16.0)

export LACUNA_TEST_AGENTS="$CI_CACHE/agents"
agents_node=$(node_folder 24)
# The sandbox shows the toolchains on PATH, so the interpreter behind the virtual environments is named too.
agents_python=$(dirname "$(readlink -f "$LACUNA_TEST_PYTHON")")
export LACUNA_TEST_AGENTS_PATH="$LACUNA_TEST_AGENTS/npm/bin:$agents_node:$agents_python"

if [ "$(cat "$LACUNA_TEST_AGENTS/npm/installed" 2>/dev/null)" != "${agents_npm[*]}" ]; then
  rm -rf "$LACUNA_TEST_AGENTS/npm"
  PATH="$agents_node:$PATH" npm install --global --prefix "$LACUNA_TEST_AGENTS/npm" --ignore-scripts --loglevel=error \
    --no-audit --no-fund "${agents_npm[@]}"
  # These two scripts put the platform's binary in place. No other install script is needed.
  (cd "$LACUNA_TEST_AGENTS/npm/lib/node_modules/@anthropic-ai/claude-code" && "$agents_node/node" install.cjs)
  (cd "$LACUNA_TEST_AGENTS/npm/lib/node_modules/opencode-ai" && "$agents_node/node" postinstall.mjs)
  echo "${agents_npm[*]}" >"$LACUNA_TEST_AGENTS/npm/installed"
fi

for agent in "${agents_pypi[@]}"; do
  python_environment "agents/${agent%==*}" "$agent"
  LACUNA_TEST_AGENTS_PATH+=":$LACUNA_TEST_AGENTS/${agent%==*}/bin"
done
