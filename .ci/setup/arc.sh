# The ARC-AGI-3 toolkit in an environment of its own, exported as LACUNA_TEST_ARC_PYTHON.
# shellcheck source=/dev/null
[ -n "${LACUNA_TEST_PYTHON:-}" ] || source .ci/setup/python.sh

python_environment arc arc-agi==0.9.9 arcengine==0.9.3
export LACUNA_TEST_ARC_PYTHON="$CI_CACHE/arc/bin/python"
