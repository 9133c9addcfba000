import { createHash } from "node:crypto";
import { afterEach, expect, test, vi } from "vitest";
import { withoutPathTokens } from "./addresses.ts";
import { harmlessVariables } from "./variables.ts";

afterEach(() => void vi.unstubAllEnvs());

test.each([
  ["https://npm.fury.io/@/acme/", "lowercase"],
  ["//npm-proxy.fury.io/@/acme/:always-auth=true", "1a2B-3c"],
  ["https://dl.cloudsmith.io/@/acme/main/python/simple/", "OnlyLettersHere"],
  ["https://conda.test/t/@/channel", "ab-letters"],
  ["https://myget.test/F/feed/auth/@/npm/", "9f1c2d3e-0000-4000-8000-123456789012"],
  ["https://go.test/@,direct", "Zx81kQp0Lm3Vb7Tn"],
  ['index = "sparse+https://own.test:8443/cargo/@/index/"', "5d41402abc4b2a76b9719d911017c592"],
])("the token is taken out of %s", (form, token) => {
  expect(withoutPathTokens(form.replace("@", token))).toBe(form.replace("@", "withheld"));
});

test.each([
  "https://npm.fury.io/acme/",
  "//npm.fury.io/acme/:always-auth=true",
  "https://dl.cloudsmith.io/public/acme/main/python/simple/",
  "https://own.test/artifactory/api/npm/MyCompanyInternalPackages2024/",
  "https://own.test/api/v4/projects/12345678/packages/pypi/simple",
  "https://own.test/whl/cu121/torch-2.1.0+cu121-cp311-manylinux2014_x86_64.html",
  "https://own.test/acme/_packaging/feed@Local/npm/registry/",
  "https://own.test/t/$TOKEN/channel",
])("%s is left as it is", (address) => {
  expect(withoutPathTokens(address)).toBe(address);
});

test.each([
  ["hex", 32],
  ["base64url", 20],
  ["base64url", 40],
] as const)("on an unknown host, over 99 in 100 tokens in %s of %i characters are found", (encoding, length) => {
  const tokens = Array.from({ length: 2000 }, (_, seed) => createHash("sha256").update(`${seed}`).digest(encoding));
  const addresses = tokens.map((token) => `https://own.test/${token.slice(0, length)}/simple`);
  expect(addresses.filter((address) => withoutPathTokens(address) === address).length).toBeLessThan(20);
});

test("an unconfined command does not get such an address either", () => {
  vi.stubEnv("PIP_INDEX_URL", "https://pypi.fury.io/token/acme/");
  expect(harmlessVariables()).not.toHaveProperty("PIP_INDEX_URL");
});
