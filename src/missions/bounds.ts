/** The stated limits of the language. docs/reference/mission-language.md lists them. */

/** It is small because parsing blocks the thread that also renews the leases. */
export const MAX_SOURCE_BYTES = 16 * 1024;
/** Statements and expressions inside one another. Each link of `a + b + c` or `else if` is a level. */
export const MAX_NESTING = 100;
export const MAX_VARIABLES = 500;

/**
 * The instruction budget of a whole run. Allocating costs about one instruction for every 32 bytes,
 * so this also bounds a mission's memory.
 */
export const MAX_INSTRUCTIONS = 1_000_000;
/** Calls in one mission, whatever its limits say. */
export const MAX_CALLS = 10_000;
/** Characters in a string that the mission makes. */
export const MAX_TEXT = 65_536;
/** Items in a list, or fields in an object, that the mission makes. */
export const MAX_ITEMS = 4096;
/** Characters in the name of a field. */
export const MAX_KEY = 1024;
/** The inputs and all results of one run together, as they lie in memory. */
export const MAX_RECEIVED_BYTES = 64 * 1024 * 1024;
/** Levels of the inputs, of a result, or of what `JSON.parse` reads. */
export const MAX_RECEIVED_DEPTH = 64;

/** As JSON: the return value, one call's arguments, or the variables of a mission that failed. */
export const MAX_VALUE_BYTES = 128 * 1024;
export const MAX_VALUE_DEPTH = 24;
/** As JSON: the arguments of all flat steps together. */
export const MAX_STEPS_BYTES = 256 * 1024;
