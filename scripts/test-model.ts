// Converts a model from safetensors into the cache, and prints its path. Without a name, it is the one that the tests with
// real weights use:
//   export LACUNA_TEST_MODEL="$(npx tsx scripts/test-model.ts)"
// It also takes another SmolLM2 or SmolLM3 repository, or the reranker's.
import { rerankerOnnx, rerankerRepo, smollmGguf } from "./convert/index.ts";

const repo = process.argv[2] ?? "HuggingFaceTB/SmolLM2-135M-Instruct";
console.log(await (repo === rerankerRepo ? rerankerOnnx() : smollmGguf(repo)));
