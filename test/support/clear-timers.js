// Test files share a worker, so a timer that one leaves behind would fire during another.
import { afterAll, vi } from "vitest";

const started = [];
for (const name of ["setTimeout", "setInterval"]) {
  const apply = (start, _, args) => {
    const timer = start(...args);
    started.push(new WeakRef(timer));
    return timer;
  };
  vi.stubGlobal(name, new Proxy(globalThis[name], { apply }));
}

afterAll(() => {
  vi.useRealTimers();
  vi.unstubAllGlobals();
  for (const timer of started) clearTimeout(timer.deref());
});
