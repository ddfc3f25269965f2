import { openTwoLayers, sealInTwoLayers } from "../two-layer-seal.js";

/** What a welcome holds: the agent's key for each of its sessions, in hex. */
export type KeyTable = { session: string; id: number; key: string }[];

/** The keys of one link. The agent's own key, number 0, seals what belongs to none of its sessions. */
export class Keyring {
  private readonly keys: Map<number, Uint8Array>;
  private readonly ids = new Map<string, number>();

  constructor(own: Uint8Array, table: KeyTable = []) {
    this.keys = new Map([[0, own]]);
    for (const { session, id, key } of table) {
      this.keys.set(id, Buffer.from(key, "hex"));
      this.ids.set(session, id);
    }
  }

  idOf(session: string): number {
    return this.ids.get(session) ?? 0;
  }

  seal(session: string, plain: Uint8Array): Buffer {
    const id = this.idOf(session);
    return sealInTwoLayers(id, this.keys.get(id) as Uint8Array, plain);
  }

  open(part: Buffer): Buffer | undefined {
    return openTwoLayers(part, (id) => this.keys.get(id));
  }
}
