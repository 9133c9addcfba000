# A Python 3.12 virtual environment for the slow tests, exported as LACUNA_TEST_PYTHON (the interpreter's path).
# Another setup file can source this one and then call `python_environment`.

python_base() {
  local candidate
  for candidate in "$(command -v python3.12 || true)" "${PYENV_ROOT:-$HOME/.pyenv}"/versions/3.12.*/bin/python \
    "$CI_CACHE/python3.12-base/bin/python"; do
    if "$candidate" -c 'import ensurepip, sys; print(sys.executable)' 2>/dev/null; then return; fi
  done
  if ! command -v micromamba >/dev/null; then
    echo "The slow tests need Python 3.12 with venv, or micromamba to install it." >&2
    return 1
  fi
  micromamba create -q -y -p "$CI_CACHE/python3.12-base" -c conda-forge python=3.12 pip >&2
  echo "$CI_CACHE/python3.12-base/bin/python"
}

# python_environment NAME package==version... installs the packages for $CI_CACHE/NAME/bin/python.
python_environment() {
  local home=$CI_CACHE/$1 base
  shift
  if ! "$home/bin/python" -m pip --version >/dev/null 2>&1; then
    base=$(python_base)
    "$base" -m venv --clear "$home"
  fi
  "$home/bin/python" -m pip install --quiet --disable-pip-version-check "$@"
}

python_environment python3.12 atif==1.8.0
export LACUNA_TEST_PYTHON="$CI_CACHE/python3.12/bin/python"
