// `npm start`: a model answers a typed question about this project's lock file, of which it sees only a preview.
import { statSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { type AgentEvent, LacunaError } from "lacuna";
import { Auditor, type Library, readLibraries } from "./auditor.ts";
import { type Choice, choices } from "./models.ts";

const lockFile = new URL("../../package-lock.json", import.meta.url);
const libraries = readLibraries(lockFile);
const license = "ISC";

/** Undefined if the model could not be had. One that ran and failed is not replaced, since that would hide its failure. */
async function ask({ model, label, optional, prepare }: Choice): Promise<Library[] | undefined> {
  let asked = false;
  const onEvent = (event: AgentEvent): void => {
    if (event.type === "request") {
      console.error(asked ? "Asking again." : `Asking ${label}. On a small CPU this can take a few minutes.`);
      asked = true;
    }
    if (event.type === "cell.start") console.error(`\n${event.code.replace(/^/gm, "  | ")}\n`);
    if (event.type === "cell.end") console.error(event.output);
  };
  const settings = optional ? { temperature: 0, maxOutputTokens: 300 } : {};
  try {
    await prepare?.();
    return await new Auditor({ model, settings, limits: { turns: 5, seconds: 3600 }, onEvent }).audit(
      libraries,
      license,
    );
  } catch (error) {
    if (!(error instanceof LacunaError)) throw error;
    const unavailable = optional && !asked && ["provider", "unsupported"].includes(error.code);
    console.error(`${label} ${unavailable ? "is not available" : "failed"}: ${error.message}`);
    return unavailable ? undefined : process.exit(1);
  }
}

function show(answer: Library[], label: string): void {
  const expected = libraries.filter((library) => library.license === license);
  const agree = isDeepStrictEqual(new Set(answer), new Set(expected));
  const brief = (found: Library[]): string =>
    `${found.length} packages: ${found
      .slice(0, 6)
      .map(({ name }) => name)
      .join(", ")}, …`;
  console.log(`Model:             ${label}`);
  console.log(`Its answer:        ${brief(answer)}`);
  console.log(`Computed directly: ${brief(expected)}`);
  console.log(agree ? "They agree." : "They differ: the answer has the right type, and is wrong.");
  process.exitCode = agree ? 0 : 1;
}

const size = `${Math.round(statSync(lockFile).size / 1000)} kB`;
console.log(`Which of the ${libraries.length} packages in package-lock.json (${size}) have the ${license} license?`);
for (const choice of choices()) {
  const answer = await ask(choice);
  if (!answer) continue;
  show(answer, choice.label);
  break;
}
