// Loaded into the hub. SIGUSR2 moves its wall clock on: to 1970, back, ten years ahead, and back.
const real = Date.now;
const offsets = [0, 13_000 - real(), 0, 10 * 365 * 86_400_000];
let jumps = 0;
process.on("SIGUSR2", () => jumps++);
Date.now = () => real() + offsets[jumps % offsets.length];
