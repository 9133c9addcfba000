# The smallest real model, for the tests with real weights.
LACUNA_TEST_MODEL=$(LACUNA_CACHE=$CI_CACHE npx tsx scripts/test-model.ts)
export LACUNA_TEST_MODEL
