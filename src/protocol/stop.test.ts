import { expect, test } from "vitest";
import { isStopText } from "./stop.js";

test.for([
  ...["stop", " STOP!!! ", "Stop.", "ＳＴＯＰ", "s t o p", "stop, stop, stop", "🛑 stop", "E-Stop"],
  ...["halt", "Please stop now", "stop the robot", "don’t move", "emergency stop"],
  ...["停", "停！", "停止。", "停下来", "快停下！", "请马上停车", "急停", "別動", "緊急停止"],
])("%s is only a stop", (text) => {
  expect(isStopText(text)).toBe(true);
});

test.for([
  ...[
    "",
    "!!!",
    "please",
    "now",
    "stop at the dock",
    "don't stop",
    "nonstop",
    "stop 3",
    "stopped?",
  ],
  ...["go to the bus stop", "不要停", "别停", "停到充电桩", "停车场", "快来"],
])("%s is not", (text) => {
  expect(isStopText(text)).toBe(false);
});
