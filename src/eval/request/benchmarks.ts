// A request with a list of benchmarks, as one request for each.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { checkOptions } from "../../values/options.ts";
import { isRecord } from "../data/records.ts";
import type { ImportFile } from "../types.ts";
import { checkRequest, partOptions, refusal, requestMembers } from "./check.ts";
import { withAbsolutePaths } from "./file.ts";
import { benchmarkOf } from "./parts.ts";
import { type BenchmarkEntry, entryMembers, type RunRequest, type StudyRequest } from "./request.ts";

const entries = z.object({ benchmark: z.array(z.strictObject(requestMembers(entryMembers))).min(1) });

const entryOf = (choice: unknown): BenchmarkEntry =>
  (isRecord(choice) && "benchmark" in choice ? choice : { benchmark: choice }) as BenchmarkEntry;

const checked = (request: RunRequest): RunRequest => withAbsolutePaths(checkRequest(request), ".");

/** Checked, and with absolute paths. A shared option goes to the benchmarks that have it. */
export async function perBenchmark(given: StudyRequest, importFile: ImportFile): Promise<RunRequest[]> {
  if (!Array.isArray(given?.benchmark)) return [checked(given as RunRequest)];
  const listed = given.benchmark.map(entryOf);
  checkOptions(entries, { benchmark: listed }, "The request");
  const unused = new Map(Object.entries(given.benchmarkOptions ?? {}));
  const known = {};
  const requests: RunRequest[] = [];
  for (const entry of listed) {
    const { data: folder, benchmarkOptions = {}, ...shared } = checked({ ...given, benchmark: entry.benchmark });
    const { name, part, data: own } = await benchmarkOf(shared.benchmark, importFile);
    const options = Object.entries(benchmarkOptions).filter(([option]) => Object.hasOwn(part.options ?? {}, option));
    for (const [option] of options) unused.delete(option);
    Object.assign(known, part.options);
    const data = entry.data ?? (folder && !own ? join(folder, name) : undefined);
    const isMissing = data !== undefined && !entry.data && !existsSync(data);
    if (isMissing && part.about?.source) {
      throw refusal(`With several benchmarks, --data is a folder that holds one for each, and there is no ${data}.`);
    }
    const merged = { ...Object.fromEntries(options), ...entry.benchmarkOptions };
    requests.push(checked({ ...shared, ...entry, data: isMissing ? undefined : data, benchmarkOptions: merged }));
  }
  partOptions("these benchmarks", known, Object.fromEntries(unused));
  return requests;
}
