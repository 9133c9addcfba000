# Next.js, Bun, Jest, NestJS and workerd, which the slow tests run the packed package under.
export LACUNA_TEST_TOOLCHAINS=$CI_CACHE/toolchains
mkdir -p "$LACUNA_TEST_TOOLCHAINS/projects"
if ! cmp -s test/toolchains/package.json "$LACUNA_TEST_TOOLCHAINS/installed.json"; then
  cp test/toolchains/package.json "$LACUNA_TEST_TOOLCHAINS"
  (cd "$LACUNA_TEST_TOOLCHAINS" && npm install --no-audit --no-fund --loglevel=error)
  cp test/toolchains/package.json "$LACUNA_TEST_TOOLCHAINS/installed.json"
fi
# Each build of the package gets an install of its own.
find "$LACUNA_TEST_TOOLCHAINS/projects" -mindepth 1 -maxdepth 1 -mmin +120 -exec rm -rf {} +
