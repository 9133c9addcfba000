/** Stands in for your sign-in. The customer's name must come from there, and never from the request's body. */
export async function signedIn(): Promise<string> {
  return "ada";
}
