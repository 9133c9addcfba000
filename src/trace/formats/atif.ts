import { z } from "zod";
import { LacunaError } from "../../values/errors.ts";
import { checkOptions } from "../../values/options.ts";
import { atifVersion, type Trajectory } from "../atif.ts";
import { isObject, type Loose, object } from "../loose.ts";

const where = "This is not a valid ATIF trajectory";

/** Null stands for an absent member. Keys that 1.8 lacks move to `extra`, where there is one. */
function record(required: z.ZodRawShape, optional: z.ZodRawShape = {}): z.ZodType {
  const schema = z.object(required).extend(z.object(optional).partial().shape);
  return z.preprocess((value) => {
    if (!isObject(value)) return value;
    const given = Object.entries(value).filter(([, member]) => member !== null && member !== undefined);
    const others = given.filter(([key]) => !Object.hasOwn(schema.shape, key));
    const kept: Loose = Object.fromEntries(given);
    if (others.length > 0 && isObject(kept.extra ?? {})) {
      kept.extra = { ...Object.fromEntries(others), ...object(kept.extra) };
    }
    return kept;
  }, schema);
}

const text = z.string();
const count = z.int();
const extra = z.custom(isObject, "an object");
const source = record({ media_type: text, path: text }, { duration_sec: z.number() });
const content = z.union([text, z.array(record({ type: text }, { text, source }))]);
const reference = record({}, { trajectory_id: text, trajectory_path: text, session_id: text, extra });
const result = record({}, { source_call_id: text, content, subagent_trajectory_ref: z.array(reference), extra });
const metrics = record(
  {},
  {
    prompt_tokens: count,
    completion_tokens: count,
    cached_tokens: count,
    cost_usd: z.number(),
    prompt_token_ids: z.array(count),
    completion_token_ids: z.array(count),
    logprobs: z.array(z.number()),
    extra,
  },
);
const totals = record(
  {},
  {
    total_prompt_tokens: count,
    total_completion_tokens: count,
    total_cached_tokens: count,
    total_cost_usd: z.number(),
    total_steps: count,
    extra,
  },
);
const step = record(
  { step_id: count, source: z.enum(["system", "user", "agent"]), message: content },
  {
    timestamp: text,
    model_name: text,
    reasoning_effort: z.union([text, z.number()]),
    reasoning_content: text,
    tool_calls: z.array(record({ tool_call_id: text, function_name: text, arguments: extra }, { extra })),
    observation: record({ results: z.array(result) }),
    metrics,
    llm_call_count: count,
    is_copied_context: z.boolean(),
    extra,
  },
);
const document: z.ZodType = record(
  {
    schema_version: text.regex(/^ATIF-v1\.\d+$/, '"ATIF-v1.x"'),
    agent: record({ name: text, version: text }, { model_name: text, tool_definitions: z.array(extra), extra }),
    steps: z.array(step),
  },
  {
    session_id: text,
    trajectory_id: text,
    notes: text,
    continued_trajectory_ref: text,
    final_metrics: totals,
    subagent_trajectories: z.array(z.lazy(() => document)),
    extra,
  },
);

/** Checks a trajectory of any version 1.x, and gives it as 1.8. */
export function fromAtif(value: unknown): Trajectory {
  return upgraded(checkOptions(document, value, where) as Trajectory, "");
}

/** Also checks what a schema cannot: how steps are numbered, and that each result answers a call. */
function upgraded(trajectory: Trajectory, path: string): Trajectory {
  for (const [index, { step_id, tool_calls, observation }] of trajectory.steps.entries()) {
    const at = `${where}: ${path}steps[${index}]`;
    if (step_id !== index + 1) throw new LacunaError("invalid", `${at}.step_id must be ${index + 1}.`);
    for (const { source_call_id: id } of observation?.results ?? []) {
      if (id === undefined || !tool_calls || tool_calls.some((call) => call.tool_call_id === id)) continue;
      throw new LacunaError("invalid", `${at} has a result for ${JSON.stringify(id)}, which is none of its calls.`);
    }
  }
  const subagents = trajectory.subagent_trajectories?.map((inner, index) =>
    upgraded(inner, `${path}subagent_trajectories[${index}].`),
  );
  return { ...trajectory, schema_version: atifVersion, ...(subagents && { subagent_trajectories: subagents }) };
}
