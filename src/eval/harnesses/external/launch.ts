import { randomUUID } from "node:crypto";
import type { Trajectory } from "../../../trace/atif.ts";
import { usageOf } from "../../../trace/usage.ts";
import type { TaskTool } from "../../types.ts";
import { Gateway } from "../gateway/gateway.ts";
import { gatewayPort } from "../gateway/listener.ts";
import { servedModel, targetOf } from "./model.ts";
import type { Ending, Launch, Program } from "./program.ts";

/** Starts the program once, with a folder and a token of its own. */
export async function launchProgram(
  program: Program,
  given: Pick<Launch, "prompt" | "env" | "context" | "followUp">,
  tools: readonly TaskTool[],
): Promise<Ending> {
  const { context, prompt } = given;
  const environment = await context.environment();
  const model = context.model === undefined ? undefined : servedModel(context.model);
  const home = `/tmp/lacuna-${randomUUID()}`;
  await environment.exec(["mkdir", "-m", "700", home]);

  const origin = `http://127.0.0.1:${await gatewayPort()}`;
  const gateway = new Gateway({ context, model, tools, prompt });
  const { token, signal, record } = gateway;
  const target = model && targetOf(model, origin, token);
  const mcp = tools.length > 0 ? `${origin}/mcp/${token}` : undefined;
  // A variable that the user passes on must not put the real key, or a way round the gateway, in the token's place.
  const env = Object.fromEntries(Object.entries(given.env).filter(([name]) => target?.env[name] === undefined));
  let finished: Promise<Trajectory | undefined> | undefined;
  const finish = (): Promise<Trajectory | undefined> => {
    finished ??= gateway.close().then(() => record.build({ name: program.name }));
    return finished;
  };
  const ending = await program
    .run({ ...given, environment, home, env, target, mcp, signal, finish })
    .finally(() => Promise.all([finish(), environment.exec(["rm", "-rf", home])]));

  const [seen, reported] = [await finish(), ending.trajectory];
  if (!seen) {
    // A program that reaches a model by itself is taken at its word.
    if (reported) context.spend(usageOf(reported));
    return ending;
  }
  const trajectory = reported ? { ...seen, extra: { reported } } : seen;
  // A program that hides the failure of its last request has still not had its model's answer.
  const error = gateway.verdict ? gateway.verdict.error : (record.error ?? ending.error);
  return { answer: ending.answer, stopped: gateway.verdict ? undefined : ending.stopped, error, trajectory };
}
