import type { Member } from "../../values/declared.ts";
import { toMember } from "../identify.ts";
import type { Form, Key, Type } from "./type.ts";

/** A generic type that refers to itself gives a cycle of objects new forms without end. */
const mostForms = 32;

/** All that declared types have said of one object. Objects of which they said the same share one. */
export class Claims {
  readonly forms: readonly Form[];
  /** It was first seen as `any` or `unknown`, so nothing of it is withheld later. */
  readonly isOpen: boolean;
  /** The members that any form declares and none hides. Undefined where the forms do not list members. */
  readonly members: readonly Member[] | undefined;
  readonly hidden: ReadonlySet<string>;
  readonly hasIndex: boolean;
  readonly #next = new WeakMap<Form, Claims>();
  readonly #held = new Map<Key, readonly Type[]>();
  readonly #ofClass = new WeakMap<readonly Member[], readonly Member[]>();
  /** Whether what is held has a type that depends only on its property's name, or on nothing. */
  readonly #isUniform: boolean;

  constructor(forms: readonly Form[], isOpen: boolean) {
    const objects = forms.flatMap(({ object }) => object ?? []);
    const members = new Map<string, Member>();
    this.hidden = new Set(objects.flatMap(({ hidden }) => hidden.map(({ name }) => name)));
    for (const property of objects.flatMap(({ properties }) => properties)) {
      const known = members.get(property.name);
      const readonly = property.readonly && (known?.readonly ?? true);
      const confirm = property.confirm || known?.confirm === true;
      if (!this.hidden.has(property.name)) members.set(property.name, { ...toMember(property), readonly, confirm });
    }
    this.forms = forms;
    this.isOpen = isOpen;
    this.members = objects.length > 0 ? [...members.values()] : undefined;
    this.hasIndex = objects.some(({ indexes }) => indexes.length > 0);
    this.#isUniform = !this.hasIndex && forms.every(({ shape }) => shape.kind !== "tuple");
  }

  with(form: Form): Claims {
    let next = this.#next.get(form);
    if (!next) {
      const isKnown = this.forms.includes(form) || this.forms.length >= mostForms;
      next = isKnown ? this : new Claims([...this.forms, form], this.isOpen);
      this.#next.set(form, next);
    }
    return next;
  }

  /** The types of what the object has under a key. */
  held(holder: object, key: Key): readonly Type[] {
    const slot = typeof key === "number" ? 0 : key;
    let found = this.#held.get(slot);
    if (!found) {
      found = this.forms.flatMap((form) => form.held(holder, key) ?? []);
      if (this.#isUniform && found.length > 0) this.#held.set(slot, found);
    }
    return found;
  }

  /** Of a class's visible members, those that the forms declare. The class knows best what kind each is. */
  among(ofClass: readonly Member[]): readonly Member[] {
    let found = this.#ofClass.get(ofClass);
    if (!found) {
      found = ofClass.flatMap((own) => {
        const declared = this.members?.find(({ name }) => name === own.name);
        if (!declared) return [];
        return { ...own, readonly: own.readonly || declared.readonly, confirm: own.confirm || declared.confirm };
      });
      this.#ofClass.set(ofClass, found);
    }
    return found;
  }
}
