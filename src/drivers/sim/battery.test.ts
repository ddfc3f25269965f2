import { expect, test } from "vitest";
import { baseSections } from "../../config/sections/base.js";
import { SimBattery } from "./battery.js";

const RATES = { start: 0.5, drainPerSecond: 0.001, drainPerMetre: 0.01, chargePerSecond: 0.01 };
const batteryOf = (battery, charger?) =>
  new SimBattery(baseSections.sim.parse({ battery }), charger);
const at = (x, yaw = 0) => ({ x, y: 0, yaw });

test("it drains with time, with distance and with turning", () => {
  const battery = batteryOf(RATES, at(9));
  battery.follow(at(0), 10);
  expect(battery.reading).toBe(0.49);
  battery.follow(at(2), 10);
  expect(battery.reading).toBe(0.46);
  battery.follow(at(2, 1), 0);
  expect(battery.reading).toBe(0.458);
  battery.follow(at(2, 1), 1000);
  expect(battery.reading).toBe(0);
});

test("it charges only at rest at the charger, and no further than full", () => {
  const battery = batteryOf(RATES, at(1.2));
  battery.follow(at(1), 10);
  expect(battery.reading).toBe(0.48);
  battery.follow(at(1), 10);
  expect(battery.reading).toBe(0.58);
  battery.follow(at(1), 1000);
  expect(battery.reading).toBe(1);
});

test.each([
  [{}, 0.3],
  [{ floor: 0.05 }, 0.05],
  [{ start: 0.1 }, 0.1],
])("without a charger, %j ends a week at %d", (settings, level) => {
  const battery = batteryOf(settings);
  battery.follow(at(100), 7 * 86_400);
  expect(battery.reading).toBe(level);
});
