# OpenTelemetry's own message definitions, on which the slow tests build an OTLP receiver.
# shellcheck source=/dev/null
[ -n "${LACUNA_TEST_PYTHON:-}" ] || source .ci/setup/python.sh

# Apart from the other packages, which may need another protobuf.
python_environment otlp opentelemetry-proto==1.46.2
export LACUNA_TEST_OTLP_PYTHON="$CI_CACHE/otlp/bin/python"
