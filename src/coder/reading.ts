import { currentCall, LacunaError, type Middleware } from "../index.ts";

/** Whatever is not listed is refused, so that a subclass's tools and a server's are too. */
const harmless =
  /^(explore|files\.(read|text|image|list|search|definitions|references|outline)|(skills|todos|web)\.\w+)$/;

/** In the calls of these methods, a cell can read and nothing more. */
export function readingOnly(isReading: (method: string) => boolean): Middleware {
  return {
    method({ method }, next) {
      if (harmless.test(method) || !isReading(currentCall()?.method ?? "")) return next();
      throw new LacunaError("invalid", `${method} is not available now, since you may only read. Use this.files.`);
    },
  };
}
