import type { Reader, Transaction } from "../../store/store.js";

/** An operator's approval in advance of every trip to the charger. */
export interface ChargingRule {
  operator: string;
  /** It stays set if a stop, a fault or a restart cuts the trip off. */
  underWay: boolean;
}

export function readChargingRule(store: Reader): ChargingRule | undefined {
  const row = store
    .sql<{ operator: string; under_way: number }>("SELECT * FROM charging_rule")
    .get();
  return row && { operator: row.operator, underWay: row.under_way === 1 };
}

export function putChargingRule(tx: Transaction, { operator, underWay }: ChargingRule): void {
  switchChargingOff(tx);
  tx.sql("INSERT INTO charging_rule VALUES (?, ?)").run(operator, Number(underWay));
}

export function switchChargingOff(tx: Transaction): void {
  tx.sql("DELETE FROM charging_rule").run();
}
