import { type Clock, isPlausibleTime } from "./clock.js";

const DATE_FAULTS = ["CERT_NOT_YET_VALID", "CERT_HAS_EXPIRED"];

/** Why a connection failed, for a person. TLS blames the certificate for a clock that is not set. */
export function connectionFault(error: Error & { code?: unknown }, clock: Clock): string {
  // Node reports the failure of several addresses with a code and no message.
  const message = error.message || String(error.code);
  if (!DATE_FAULTS.includes(String(error.code))) return message;
  const now = new Date(clock.wall()).toISOString();
  return isPlausibleTime(clock.wall())
    ? `${message} by this machine's clock, which says ${now}`
    : `this machine's clock is not set: it says ${now}, so the broker's ${message}`;
}
