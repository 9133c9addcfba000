import { LacunaError } from "../values/errors.ts";
import { resolveModel } from "./index.ts";
import { type LanguageModel, type Model, type Settings, UnavailableError } from "./model.ts";

/** One model, or a list to fall back along. */
export type ModelChoice = string | LanguageModel | readonly (string | LanguageModel)[];

interface Entry {
  model: Model;
  settings: Settings;
}

/** The models of one call, and which of them it is using. It stays with one until that one is unavailable. */
export class Lineup {
  readonly #specs: readonly (string | LanguageModel)[];
  readonly #settings: Settings;
  readonly #entries: (Entry | undefined)[] = [];
  #position = 0;
  /** Why each model has failed since the last reply. */
  #failures: UnavailableError[] = [];

  private constructor(choice: ModelChoice, settings: Settings) {
    this.#specs = [choice].flat();
    this.#settings = settings;
  }

  /** A missing key or a wrong name fails now, and not on the day that the first model is down. */
  static async open(choice: ModelChoice, settings: Settings): Promise<Lineup> {
    const lineup = new Lineup(choice, settings);
    for (const [position, spec] of lineup.#specs.entries()) {
      // An embedded model's weights are loaded only if it is needed.
      if (position === 0 || typeof spec !== "string" || !spec.trim().startsWith("local/")) await lineup.#load(position);
    }
    const homeless = settings.hostedTools?.find((tool) => !lineup.#entries.some((entry) => entry?.model.hosts(tool)));
    if (!homeless) return lineup;
    const name = typeof homeless === "string" ? homeless : homeless.id;
    throw new LacunaError(
      "unsupported",
      `${lineup.model.id} has no hosted tool ${name}. Use a model of a provider that has it, or put a tool on a field.`,
    );
  }

  get position(): number {
    return this.#position;
  }

  get model(): Model {
    return (this.#entries[this.#position] as Entry).model;
  }

  /** The call's settings, as they apply to this model. */
  get settings(): Settings {
    return (this.#entries[this.#position] as Entry).settings;
  }

  /** Whether some other model has not failed since the last reply. */
  get hasFallback(): boolean {
    return this.#failures.length < this.#specs.length - 1;
  }

  /** The first model whose replies would carry no cost. */
  async unpriced(): Promise<Model | undefined> {
    for (const entry of this.#entries) if (entry && !(await entry.model.priced(entry.settings))) return entry.model;
    return undefined;
  }

  answered(): void {
    this.#failures = [];
  }

  /** Moves on to the next model, and from the last to the first. Throws once all have failed in a row. */
  async fallBack(error: UnavailableError): Promise<void> {
    const failures = [...this.#failures, error];
    if (!this.hasFallback) {
      if (failures.length === 1) throw error;
      const message = `No model is available.\n${failures.map((failure) => failure.message).join("\n")}`;
      throw new UnavailableError(message, { retryable: failures.some(({ retryable }) => retryable), cause: error });
    }
    const next = (this.#position + 1) % this.#specs.length;
    if (!this.#entries[next]) await this.#load(next);
    this.#failures = failures;
    this.#position = next;
  }

  async #load(position: number): Promise<void> {
    const model = await resolveModel(this.#specs[position] as string | LanguageModel);
    const { price, ...others } = this.#settings;
    const keepsOwnPrice = price && this.#specs.length > 1 && (await model.priced());
    this.#entries[position] = { model, settings: keepsOwnPrice ? others : this.#settings };
  }
}
