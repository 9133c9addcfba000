// Node has these, and TypeScript declares them only among the browser's globals.
declare namespace WebAssembly {
  interface Memory {
    readonly buffer: ArrayBuffer;
    grow(pages: number): number;
  }

  function compile(bytes: Uint8Array): Promise<Module>;
}
