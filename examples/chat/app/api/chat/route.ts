import { chatResponse } from "lacuna/ui";
import { Desk } from "../../../desk.ts";
import { signedIn } from "../../../shop/user.ts";

const mayDecide = (): boolean => true;

export async function GET(): Promise<Response> {
  return Response.json(await new Desk(await signedIn()).events.messages({ mayDecide }));
}

export async function POST(request: Request): Promise<Response> {
  const agent = new Desk(await signedIn());
  return chatResponse(request, { agent, reply: (desk, { message }) => desk.chat(message), mayDecide });
}
