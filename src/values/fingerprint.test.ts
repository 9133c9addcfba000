import { expect, test } from "vitest";
import { fingerprint, sha256, valuesHash } from "./fingerprint.ts";
import { Account, Service, samples, view } from "./fixtures/samples.ts";

// Version 0.1.0 computed these hashes, and its stored sessions hold such hashes.
test("every kind of value has the hash that it has in stored sessions", async () => {
  const hashes = Object.entries(samples()).map(([name, value]) => [name, fingerprint(value, view)]);
  expect(Object.fromEntries(hashes)).toEqual({
    primitives: "58243b65c6f4f468c13eddc03cff6f7b",
    record: "3cff2bd2bc76748c2d58fddaca3cc444",
    bare: "2d21b5557343f64c85ee8354b945b10e",
    getter: "2d21b5557343f64c85ee8354b945b10e",
    sparse: "dbf3477d212843eda7dd8c56e52f1b1a",
    collections: "e535a5d412daf532a5f292d67fc773ab",
    texts: "3a38704d22111a2ceb8270df769b278f",
    errors: "83e5c5115bd5567eb30fe05599d299c6",
    bytes: "87ab2a7cedfb278549fcbc4eb1c7368f",
    media: "d8d2621da1e60ee968bfb170abb4b3d0",
    instances: "c8661d8ffcd307eb7d415bd8597b743f",
    aliases: "a21030fd481eaab55d608d29e6ca3d54",
    cycle: "d33f39229db010af3e3d1996bce1db33",
    proxies: "4ba5dde8a8a9ab6365d262ccec3afe36",
    otherRealm: "3e29224662478b02a82b1618bea2d527",
    long: "6315386c443a9ccceeb484570f587703",
    deep: "b1118253bd7e58a58296b7eb9c0bd227",
  });
  expect(await valuesHash(samples(), view)).toBe("35a4595dac71e1b3241547f3e19f93a8");
  expect(sha256("é")).toBe("4a99557e4033c3539de2eb65472017ca");
});

test("key order, hidden fields and the state of a service do not count, and visible data does", () => {
  const hash = (changes: object, calls = 0) =>
    fingerprint([Object.assign(new Account(), changes), Object.assign(new Service(), { calls })], view);
  expect(fingerprint({ a: 1, b: 2 }, view)).toBe(fingerprint({ b: 2, a: 1 }, view));
  expect(hash({ secret: 0 }, 7)).toBe(hash({}));
  expect(hash({ tags: [] })).not.toBe(hash({}));
});

test("blobs of one size differ by their contents", async () => {
  expect(await valuesHash(new Blob(["a"]), view)).not.toBe(await valuesHash(new Blob(["b"]), view));
});
