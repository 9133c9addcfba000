// One form for the records of Lite, Verified, Multilingual and Pro.
import { parsed, string } from "../../../trace/loose.ts";

export interface Row {
  instance_id: string;
  problem_statement: string;
  patch?: string;
  test_patch?: string;
  repo?: string;
  base_commit?: string;
  FAIL_TO_PASS?: string | string[];
  PASS_TO_PASS?: string | string[];
  // In the releases for swebench 5.
  image?: string;
  eval_script?: string;
  log_parser?: string;
  eval_type?: string;
  // In Pro.
  requirements?: string;
  interface?: string;
  dockerhub_tag?: string;
  before_repo_set_cmd?: string;
  selected_test_files_to_run?: string | string[];
}

export interface Instance {
  id: string;
  /** The repository, as `owner/name`. */
  group: string;
  statement: string;
  patch: string;
  testPatch: string;
  failToPass: string[];
  passToPass: string[];
  image: string;
  /** The record's own way to run the tests in its image, and to read their log. */
  recipe?: { script: string; parser: string; failOnly: boolean } | undefined;
  pro?: { base: string; placeTests: string; testFiles: string[]; scripts?: string | undefined } | undefined;
}

const escapes: Record<string, string> = { n: "\n", t: "\t", r: "\r" };

/** A list, its JSON, or a Python list of strings. */
function listOf(value: string | string[] | undefined, id: string): string[] {
  if (typeof value !== "string") return value ?? [];
  if (!/^\s*(\[.*\])?\s*$/s.test(value)) throw new Error(`the tests of ${id} are no list`);
  return Array.from(value.matchAll(/(["'])((?:\\.|(?!\1)[^\\])*)\1/gs), ([, , text = ""]) =>
    text.replace(/\\(x\w{2}|u\w{4}|U\w{8}|.)/gs, (_all, code: string) =>
      code.length > 1 ? String.fromCodePoint(Number.parseInt(code.slice(1), 16)) : (escapes[code] ?? code),
    ),
  );
}

/** For records without `dockerhub_tag`. One of element-web's images breaks the pattern. */
function proTag(id: string, repo: string): string {
  const name = id.replace("instance_", "");
  const owner = repo.toLowerCase().replace("/", ".");
  if (name.endsWith("ec0f940ef0e8e3b61078f145f34dc40d1938e6c5-vnan")) return `${owner}-${name}`;
  return `${owner.replace(/\.element-web$/, ".element")}-${name.replace(/-vnan$/, "")}`.slice(0, 128);
}

/** Pro holds some of its texts as JSON strings. */
const unquoted = (text: string): string => (text.startsWith('"') ? (string(parsed(text)) ?? text) : text);

export function instanceOf(row: Row): Instance {
  const { instance_id: id, eval_script: script, log_parser: parser, before_repo_set_cmd: placing } = row;
  if (!/^\w[\w.-]*$/.test(id)) throw new Error(`${JSON.stringify(id)} is no instance_id`);
  const group = row.repo || id.replace(/-\d+$/, "").replace("__", "/");
  const extra = Object.entries({ Requirements: row.requirements, Interface: row.interface });
  const instance = {
    ...{ id, group, patch: row.patch ?? "", testPatch: row.test_patch ?? "" },
    statement: [
      unquoted(row.problem_statement),
      ...extra.flatMap(([heading, text]) => (text ? `${heading}:\n${unquoted(text)}` : [])),
    ].join("\n\n"),
    failToPass: listOf(row.FAIL_TO_PASS, id),
    passToPass: listOf(row.PASS_TO_PASS, id),
  };
  if (placing) {
    const testFiles = listOf(row.selected_test_files_to_run, id);
    const pro = { base: row.base_commit ?? "HEAD", placeTests: placing.trim().split("\n").at(-1) ?? "", testFiles };
    return { ...instance, pro, image: `docker.io/jefzda/sweap-images:${row.dockerhub_tag || proTag(id, group)}` };
  }
  const image = row.image || `swebench/sweb.eval.x86_64.${id.toLowerCase().replaceAll("__", "_1776_")}:latest`;
  return {
    ...instance,
    // Podman guesses no registry.
    image: image.replace(/^swebench\//, "docker.io/swebench/"),
    recipe: script && parser ? { script, parser, failOnly: row.eval_type === "fail_only" } : undefined,
  };
}
