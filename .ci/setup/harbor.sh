# Harbor in an environment of its own, exported as LACUNA_TEST_HARBOR_PYTHON. Then ruff and mypy on all the Python.
# shellcheck source=/dev/null
[ -n "${LACUNA_TEST_PYTHON:-}" ] || source .ci/setup/python.sh

python_environment harbor harbor==0.25.0 atif==1.8.0 ruff==0.17.8 mypy==2.5.0
export LACUNA_TEST_HARBOR_PYTHON="$CI_CACHE/harbor/bin/python"

"$LACUNA_TEST_HARBOR_PYTHON" -m ruff check
"$LACUNA_TEST_HARBOR_PYTHON" -m ruff format --check
"$LACUNA_TEST_HARBOR_PYTHON" -m mypy
