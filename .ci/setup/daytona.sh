# Daytona's SDK, which is too large for devDependencies. Its folder is exported as LACUNA_TEST_DAYTONA.

daytona_home="$CI_CACHE/daytona-0.227.3"
if [ ! -f "$daytona_home/ready" ]; then
  npm install --prefix "$daytona_home" --ignore-scripts --no-audit --no-fund --loglevel=error @daytona/sdk@0.227.3
  touch "$daytona_home/ready"
fi
export LACUNA_TEST_DAYTONA="$daytona_home/node_modules/@daytona/sdk"
