// The part of Ollama's own API that tells with which window a model is loaded.
import { must } from "./rules.ts";

export class OllamaModels {
  readonly #loaded = new Set<string>();
  readonly #window: number;

  constructor(window: number) {
    this.#window = window;
  }

  /** The answer to a request under `/api`. */
  answer(path: string, body: string): object {
    if (path === "/api/ps")
      return { models: [...this.#loaded].map((name) => ({ name, context_length: this.#window })) };
    const { model, prompt } = JSON.parse(body);
    must(path === "/api/generate" && !prompt, `Nothing is served at ${path}.`);
    this.#loaded.add(model.includes(":") ? model : `${model}:latest`);
    return { done: true, done_reason: "load" };
  }

  /** The real server says nothing, and drops the start of the prompt. */
  checkFits(promptTokens: number, { max_tokens }: { max_tokens?: number }): void {
    must(promptTokens <= this.#window, `The start of a prompt of ${promptTokens} tokens would be dropped.`);
    must(max_tokens && max_tokens < this.#window, "A long reply would push the prompt out of the window.");
  }
}
