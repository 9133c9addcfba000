import { executorSuite } from "../../../../test/support/executor-suite.ts";
import { openQuickjs } from "../index.ts";

executorSuite(openQuickjs, { confined: true });
