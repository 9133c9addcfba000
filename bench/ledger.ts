import { Agent } from "lacuna";

export interface Row {
  id: number;
  region: string;
  total: number;
}

export class Ledger extends Agent {
  rows: Row[] = [];

  add(a: number, b: number): number {
    return a + b;
  }

  async addLater(a: number, b: number): Promise<number> {
    return a + b;
  }

  work(): Promise<number> {
    return this.act();
  }
}
