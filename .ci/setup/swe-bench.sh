# One SWE-bench instance without its image: pydicom's source release, and a Python that can run its tests.
# The folder is exported as LACUNA_TEST_SWE_BENCH.

swe_home="$CI_CACHE/swe-bench"

swe_make() (
  rm -rf "$swe_home"
  mkdir -p "$swe_home/repos/pydicom__pydicom-1458"
  cd "$swe_home"
  "${PYENV_ROOT:-$HOME/.pyenv}"/versions/3.9.*/bin/python -m venv python 2>/dev/null ||
    micromamba create -q -y -p "$swe_home/python" -c conda-forge python=3.9 pip
  pip="python/bin/python -m pip --quiet --disable-pip-version-check"
  $pip install pytest==6.2.5 numpy==1.21.6 setuptools==59.8.0 wheel
  $pip install --no-deps pydicom-data==1.0.0
  for version in 2.2.0 2.0.0; do $pip download --no-deps --no-binary :all: --no-build-isolation "pydicom==$version"; done
  tar -xzf pydicom-2.2.0.tar.gz --strip-components=1 -C repos/pydicom__pydicom-1458
  # The tests would download these two pictures, which only the older release holds.
  tar -xzf pydicom-2.0.0.tar.gz --strip-components=1 -C repos/pydicom__pydicom-1458 --wildcards '*/OBXXXX1A_expb*'
  touch ready
)

if [ ! -f "$swe_home/ready" ]; then swe_make; fi
export LACUNA_TEST_SWE_BENCH="$swe_home"
