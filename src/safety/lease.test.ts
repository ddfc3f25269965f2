import { describe, expect, test } from "vitest";
import { Lease } from "./lease.js";
import { BRAKE_MS, LEASE_MS, RENEW_MS, TICK_MS } from "./timing.js";

const HUB = { code: "interrupted", reason: "the hub fell silent, or the box stalled" };
const BRAKE = { code: "interrupted", reason: "the brake and the motion process lost touch" };
const STOPPED = { code: "stopped", reason: "the robot is stopped" };

/** Granted at 1000 ms, until 1220 ms. */
const granted = () => new Lease(1220, 1000);

describe("Promise 5: the lease", () => {
  test("its times leave room for a zero within 300 ms, and for a few late messages", () => {
    expect(Math.max(LEASE_MS, BRAKE_MS) + TICK_MS).toBeLessThan(300);
    expect(LEASE_MS).toBeGreaterThan(3 * RENEW_MS);
    expect(BRAKE_MS).toBeGreaterThan(3 * TICK_MS);
  });

  test("it lapses at its deadline, and the silence dates from the last renewal", () => {
    const lease = granted();
    lease.check(1219, Infinity);
    expect(lease).toMatchObject({ problem: undefined, silentSince: undefined });
    expect(lease.signal.aborted).toBe(false);
    lease.check(1220, Infinity);
    expect(lease).toMatchObject({ problem: HUB, silentSince: 1000 });
    expect(lease.signal.reason).toMatchObject({ code: HUB.code, message: HUB.reason });
  });

  test("a renewal in time extends it", () => {
    const lease = granted();
    lease.renew(1439, 1219);
    lease.check(1438, Infinity);
    expect(lease.problem).toBeUndefined();
    lease.check(1439, Infinity);
    expect(lease).toMatchObject({ problem: HUB, silentSince: 1219 });
  });

  test("a late renewal does not revive it, even if nothing has noticed the lapse", () => {
    const lease = granted();
    lease.renew(1440, 1220);
    lease.check(1220, Infinity);
    expect(lease.problem).toEqual(HUB);
  });

  test("the step may start only once the brake has confirmed its cover", () => {
    const lease = granted();
    lease.check(1199, 0);
    expect(lease).toMatchObject({ isCovered: false, problem: undefined });
    lease.check(1199, 1200);
    expect(lease).toMatchObject({ isCovered: true, problem: undefined });
  });

  test("it lapses if the brake has not confirmed within 200 ms", () => {
    const lease = granted();
    lease.check(1200, 0);
    expect(lease).toMatchObject({ isCovered: false, problem: BRAKE, silentSince: 1000 });
  });

  test("it lapses the moment that the brake's cover runs out", () => {
    const lease = granted();
    lease.check(1050, 1100);
    lease.check(1100, 1100);
    expect(lease).toMatchObject({ problem: BRAKE, silentSince: 1050 });
  });

  test("the first cause stands, and an ended lease takes no cover", () => {
    const lease = granted();
    lease.end(STOPPED);
    lease.check(1010, Infinity);
    lease.check(2000, Infinity);
    lease.end(HUB);
    expect(lease).toMatchObject({ problem: STOPPED, isCovered: false, silentSince: undefined });
    expect(lease.signal.reason.code).toBe("stopped");
  });
});
