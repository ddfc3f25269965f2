import {
  MAX_INSTRUCTIONS,
  MAX_ITEMS,
  MAX_NESTING,
  MAX_SOURCE_BYTES,
  MAX_TEXT,
  MAX_VALUE_BYTES,
  MAX_VALUE_DEPTH,
} from "./bounds.js";

export * from "./bounds.js";

export const GUIDE_EXAMPLE = `const found = {};
for (const place of ["lab", "store"]) {
  try {
    go_to({ place });
    found[place] = ask({ question: "Is all well?", choices: ["yes", "no"] });
  } catch (problem) {
    found[place] = problem.code;
  }
}
go_to({ place: "dock" });
return found;`;

/** What `describe` tells a remote model, so that it can write a mission. */
export const LANGUAGE_GUIDE = `A mission is a short program in a subset of JavaScript. It is approved once, and its return value is the result.

${GUIDE_EXAMPLE}

- Each tool is a function that takes one object, or nothing, and returns its result when it has ended. In a tool's name, write _ for . and -.
- A failed call throws {code, reason}. A stop, a cancel or a spent limit ends the mission, and cannot be caught.
- It has const, let, arithmetic, strings, lists, objects, if, switch, for, while, try, throw and return; Math, JSON, Object.keys, and the usual string and list methods. The constant inputs holds the request's inputs.
- It has no functions of its own, but for arrow functions given to list methods. It has no classes, regular expressions, Date, Math.random, console or imports.
- Units are metres, radians and seconds. Multiply to convert: 2 * feet, 45 * degrees, 5 * minutes.
- Its limits (tools, places, speed, distance, time) are worked out from the source and shown to the approver. Literal places and counted loops give exact ones.
- At most: ${MAX_SOURCE_BYTES / 1024} KiB of source, ${MAX_NESTING} levels of nesting, ${MAX_INSTRUCTIONS} instructions, ${MAX_TEXT} characters in a string, ${MAX_ITEMS} items in a list or an object, and a return value of ${MAX_VALUE_BYTES / 1024} KiB and ${MAX_VALUE_DEPTH} levels.`;
