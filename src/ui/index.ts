export type { AgUiMessage, ModelMessage, UiMessage } from "../prompt/chat/write.ts";
export { agUiResponse } from "./ag-ui.ts";
export type { ChatOptions } from "./respond.ts";
export { chatResponse } from "./use-chat.ts";
