import { fromBase64, toBase64, viewOf } from "./bytes.ts";
import { native } from "./native.ts";

const subtle: Record<string, unknown> = {
  async digest(algorithm: string | { name: string }, data: unknown): Promise<ArrayBuffer> {
    const name = `${typeof algorithm === "object" ? algorithm.name : algorithm}`.toUpperCase();
    const base64 = toBase64(viewOf(data));
    if (!/^SHA-(1|256|384|512)$/.test(name)) throw new DOMException("Unrecognized algorithm name", "NotSupportedError");
    return fromBase64(native("digest", name, base64)).slice().buffer;
  },
};

const keyMethods = "decrypt deriveBits deriveKey encrypt exportKey generateKey importKey sign unwrapKey verify wrapKey";
for (const name of keyMethods.split(" ")) {
  subtle[name] = async (): Promise<never> => {
    const message = `A cell has no crypto.subtle.${name}, only digest. Work with keys belongs in a method of the agent.`;
    throw new DOMException(message, "NotSupportedError");
  };
}

export const crypto = {
  subtle,
  randomUUID: (): string => native("randomUUID"),
  getRandomValues(array: unknown): unknown {
    if (!ArrayBuffer.isView(array) || !/Int|Uint/.test(Object.prototype.toString.call(array))) {
      throw new DOMException("The data argument must be an integer-type TypedArray", "TypeMismatchError");
    }
    viewOf(array).set(fromBase64(native("randomBytes", array.byteLength)));
    return array;
  },
};
