// Writes random missions that mean the same in JavaScript, and a world for them to run in.
import { ToolFailure } from "../../dist/missions/execute.js";
import { randomSource } from "./worlds.js";

export const PLACES = {
  lab: { x: 0, y: 0 },
  store: { x: 12, y: 5 },
  dock: { x: -20, y: 3 },
  yard: { x: 4, y: 30 },
  hall: { x: 1, y: 1 },
  gate: { x: 9, y: -9 },
};
export const TOOLS = ["go_to", "drive", "turn", "wait", "places", "nearest", "ask", "gauge", "log"];
export const INPUTS = { rooms: ["store", "lab"], count: 2, stop: { place: "yard", level: 1.5 } };

export const CONDITIONS = {
  places: PLACES,
  resolvePlace: (name) =>
    name === "home" ? "dock" : Object.hasOwn(PLACES, name) ? name : undefined,
  pose: { x: 2, y: 2, yaw: 0 },
  topSpeed: 0.5,
  topTurnSpeed: 1,
  maxDrive: 5,
  ownTools: { gauge: { seconds: 10 }, log: { seconds: 1 } },
  callSeconds: () => 0,
  defaults: { calls: 100, distance: 500, seconds: 3600, trip: 10 },
};

/** `below(n)` is a whole number from 0 to n - 1. */
export function chance(seed) {
  const random = randomSource(seed);
  const below = (count) => Math.floor(random(0, count));
  return { below, pick: (list) => list[below(list.length)] };
}

/** Answers calls by chance. Unless it is `kind`, one call in six fails. */
export function randomWorld(seed, kind = false) {
  const { below, pick } = chance(seed);
  const names = Object.keys(PLACES);
  const oneOf = (list) => {
    if (Array.isArray(list) && list.length > 0 && list.every((item) => typeof item === "string"))
      return pick(list);
    throw new ToolFailure("invalid_args", "expected a list of strings");
  };
  return ({ tool, args }) => {
    if (!kind && below(6) === 0) throw new ToolFailure("blocked", "something is in the way");
    if (tool === "places") return [...names];
    if (tool === "nearest") return oneOf(args.places === undefined ? names : args.places);
    if (tool === "ask")
      return oneOf(args.choices === undefined || args.choices?.length === 0 ? names : args.choices);
    if (tool !== "gauge") return undefined;
    return {
      level: below(5),
      ok: below(2) === 0,
      place: pick(names),
      seen: names.slice(below(7)),
      more: below(2) ? null : { level: 1 },
    };
  };
}

// Each capital letter after # is filled in from the table of that name.
// N is a number, S a string, B a boolean, P a place, L a list of places, M a list of numbers,
// O an object with a place and a level, Q a list of those, and A anything. X is statements, and Y
// the body of a loop. @T is a variable of type T that can be assigned, <T> a new one whose scope
// ends at § or with the template, <+T> one that outlives its statement, and % a loop's counter.
const LEAVES = {
  N: ["0", "1", "2", "3", "-1", "0.5", "7", "inputs.count", "gauge().level"],
  S: ['""', '"a"', '"10"', '" Lab b "', '"a,b,,c"', '"é😀"', '"2.5x"'],
  B: ["true", "false", "gauge().ok", "gauge().ok"],
  P: ['"lab"', '"store"', '"dock"', '"yard"', '"hall"', '"gate"', '"home"', "inputs.stop.place"],
  L: ['["lab", "dock"]', '["gate"]', '["hall", "yard", "store"]', "inputs.rooms", "[]"],
  M: ["[3, 1, 2]", "[10, 9]", "[]"],
  O: ['({ place: "hall", level: 2 })', '({ level: 0, place: "gate", 2: 1, 1: 2 })', "inputs.stop"],
  Q: ['[{ place: "lab", level: 3 }, { place: "yard", level: 1 }]'],
  A: ["null", "undefined", "#N", "#S", "#B", "#L", "#O", "#M"],
};
const lines = (text) => text.trim().split(/\s*(?:\n| ¦ )\s*/);
// map is given a copy, since JavaScript leaves holes if the callback shortens the list.
const BRANCHES = {
  N: lines(`(#N + #N) ¦ (#N - #N) ¦ (#N * #N) ¦ (#N / #N) ¦ (#N % #N) ¦ ((#N) ** 2) ¦ (- #N) ¦ (+ #A) ¦ (#A - #A)
    (#N | #N) ¦ (#N >>> 1) ¦ (~#N) ¦ (#B ? #N : #N) ¦ (#N || #N) ¦ @N++ ¦ --@N ¦ (@N += #N) ¦ (#N, #N)
    #L.length ¦ #S.length ¦ #O.level ¦ (gauge().more?.level ?? #N) ¦ Math.max(#N, ...#M) ¦ Math.min(#N, #A) ¦ Math.round(#N)
    Math.abs(#N) ¦ Number(#A) ¦ parseInt(#S) ¦ parseFloat(#A) ¦ #L.indexOf(#P) ¦ #M.lastIndexOf(#N, #N) ¦ #S.indexOf(#S)
    #M.reduce((total, <N>) => total + #N§, #N) ¦ #M.reduce((total, <N>) => total * #N) ¦ #L.findIndex((<P>) => #B)
    #L.findLastIndex((<P>) => #B) ¦ @L.push(#P) ¦ @M.unshift(#N, #N) ¦ (#M[#N] ?? 0) ¦ (2 * feet) ¦ #S.localeCompare(#S)`),
  S: lines(`(#S + #A) ¦ \`\${#A}-\${#N}\` ¦ String(#A) ¦ (typeof #A) ¦ #S.toUpperCase() ¦ #S.trim() ¦ #S.slice(#N, #N) ¦ #S.padStart(4, #S)
    #S.replace(#S, #S) ¦ #S.replaceAll("a", "$&!") ¦ #S.repeat(#N % 3) ¦ #L.join(#S) ¦ #M.join() ¦ (#N).toFixed(1) ¦ JSON.stringify([#A, #O])
    JSON.stringify(#Q, null, 1) ¦ Object.keys(#O).join() ¦ #S.split(#S).join("|") ¦ #P ¦ (#S[#N] ?? "") ¦ #S.substring(#N) ¦ (@S += #S)`),
  B: lines(`(#N < #N) ¦ (#N >= #N) ¦ (#A <= #A) ¦ (#A == #A) ¦ (#A != #A) ¦ (#A === #A) ¦ (#P !== #P) ¦ (#P === #P) ¦ (!#A) ¦ (#B && #B) ¦ (#B || #B)
    #L.includes(#P) ¦ #M.includes(#N) ¦ #S.startsWith(#S) ¦ (#P in #O) ¦ (#N in #M) ¦ Array.isArray(#A) ¦ #L.some((<P>) => #B) ¦ #Q.every((<O>) => #B)
    Boolean(#A) ¦ Number.isInteger(#N) ¦ isNaN(#A) ¦ (@L === @L) ¦ #Q.includes(@O) ¦ Object.hasOwn(#O, #P)`),
  P: lines(`(#B ? #P : #P) ¦ #L[#N] ¦ #L[0] ¦ (#L.at(-1) ?? #P) ¦ #O.place ¦ #O.place ¦ #O?.[#P] ¦ #Q[0]?.place ¦ #Q[#N].place ¦ (#P || #P) ¦ (#P ?? #P)
    nearest({ places: #L }) ¦ nearest() ¦ ask({ question: "?", choices: #L }) ¦ gauge().place ¦ @L.pop() ¦ @L.shift()
    #L.find((<P>) => #B) ¦ #L.findLast((<P>) => #B) ¦ #Q.find((<O>) => #B)?.place ¦ #L.reduce((best, <P>) => (#B ? best : #P)§, #P)
    Object.values(#O)[#N] ¦ Object.fromEntries([["a", #P]]).a ¦ ({ a: #P, b: #P })[#B ? "a" : "b"] ¦ (@P ??= #P)`),
  L: lines(`[#P, #P] ¦ [...#L, #P] ¦ #L.slice(#N) ¦ #L.slice(0, #N) ¦ #L.concat(#L, #P) ¦ #L.filter((<P>) => #B) ¦ #L.filter(Boolean) ¦ [...#L].map((<P>, <N>) => #P)
    [...#Q].map((<O>) => #P) ¦ [...#Q].map(({ place }) => place) ¦ #L.flatMap((<P>) => (#B ? #L : #P)) ¦ [#L, #P, #L].flat() ¦ [[#L]].flat(2) ¦ @L.reverse() ¦ #L.toReversed()
    @L.sort() ¦ #L.toSorted() ¦ @L.splice(#N, 1) ¦ @L.splice(1, 0, #P) ¦ @L.fill(#P, 1) ¦ places() ¦ gauge().seen ¦ (#B ? #L : #L) ¦ Object.keys({ lab: 1, [#P]: 2 })
    JSON.parse(JSON.stringify(#L)) ¦ "lab dock".split(" ") ¦ [...#L].map((<P>) => { #X return #P; }) ¦ (#O.list ?? #L)`),
  M: lines(
    `[#N, #N] ¦ [...#M].map((<N>) => #N) ¦ [...#L].map((_, index) => index) ¦ #M.filter((<N>) => #B) ¦ #M.map((n) => n | 0).sort((a, b) => b - a) ¦ #M.toSorted() ¦ [...#L.keys()]`,
  ),
  O: lines(`({ place: #P, level: #N }) ¦ ({ ...#O, place: #P }) ¦ ({ place: #P, ...#O }) ¦ ({ ...#O, [#P]: #P }) ¦ (#B ? #O : #O) ¦ (#Q[#N] ?? #O) ¦ gauge()
    Object.assign(@O, { place: #P }) ¦ Object.assign({}, #O, #O) ¦ (@Q.pop() ?? #O) ¦ (#Q.find((<O>) => #B§) ?? #O) ¦ ({ ...#O, list: #L })`),
  Q: lines(
    `[#O, #O] ¦ [...#Q, #O] ¦ [...#L].map((<P>) => #O) ¦ #Q.filter((<O>) => #B) ¦ #Q.slice(1) ¦ @Q.sort((a, b) => (a.level | 0) - (b.level | 0))`,
  ),
  A: LEAVES.A,
};
const SIMPLE =
  lines(`go_to({ place: #P }); ¦ go_to({ place: #P }); ¦ go_to({ place: @P }); ¦ go_to({ place: @O.place }); ¦ go_to(#O); ¦ go_to({ x: #N, y: #N });
  drive({ distance: #N % 5 }); ¦ drive({ distance: 1, speed: #B ? 0.1 : 0.3 }); ¦ turn({ angle: 90 * degrees }); ¦ wait({ seconds: #N }); ¦ log({ value: [#A] + "" });
  @N = #N; ¦ @P = #P; ¦ @L = #L; ¦ @O = #O; ¦ @Q = #Q; ¦ @S = #S; ¦ @B = #B; ¦ @M = #M; ¦ @O.place = #P; ¦ #O.place = #P; ¦ @O[#P] = #P; ¦ @O.level += #N; ¦ @O.list = @L;
  @L.push(#P); ¦ #L.push(#P); ¦ @Q.push(#O); ¦ @L[0] = #P; ¦ @L.length = 0; ¦ delete @O[#B ? "level" : #P]; ¦ [@P, @P] = [#P, #P]; ¦ ({ place: @P = #P } = #O); ¦ @O.place ||= #P;
  let <+N> = #N; ¦ let <+P> = #P; ¦ let <+L> = #L; ¦ let <+O> = #O; ¦ let [<+P> = #P, ...<+L>] = #L; ¦ let { place: <+P>, ...<+O> } = #O; ¦ var <+S> = #S;
  if (#B) return [#A, @L]; ¦ if (#B) throw new Error(#S); ¦ if (#B) throw @O;`);
// A loop's own counter ends it, so that Node is never left spinning.
const COMPOUND =
  lines(`if (#B) { #X } ¦ if (#B) { #X } else { #X } ¦ if (#B) { #X } else if (#B) { #X } ¦ { #X }
  for (const <P> of [...#L]) { #Y } ¦ for (const <O> of #Q.slice()) { #Y } ¦ for (const [<N>, <P>] of #L.slice().entries()) { #Y }
  for (const <P> in #O) { #Y } ¦ for (const [<S>, <P>] of Object.entries(#O)) { #Y } ¦ for (let <N> = 0, % = 0; %++ < 3; ) { #Y }
  for (let % = 0; % < inputs.count; %++) { #Y } ¦ { let % = 0; while (#B && %++ < 4) { #Y } } ¦ { let % = 0; do { #Y } while (++% < 2); }
  { let % = 0; for (const <P> of @L) { if (++% > 6) break; #Y } } ¦ while (gauge().ok) { #Y } ¦ for (const <P> of gauge().seen) { #Y }
  #L.forEach((<P>) => { #X }); ¦ switch (#P) { case "lab": { #X } case #P: { #X } break; default: { #X } case "dock": { #X } }
  try { #X } catch { #X } ¦ try { #X } finally { #X } ¦ try { #X } catch (problem) { @B = problem.code === "blocked"; #X } finally { #X }
  try { #X throw @O; } catch (problem) { if (problem.level === undefined) throw problem; problem.place = #P; }`);

// Changes through a second name, through one of several objects, and through what is not tracked.
const ALIASING =
  lines(`(gauge().ok ? @O : #O).place = #P; ¦ (gauge().ok ? @L : #L)[0] = #P; ¦ (gauge().ok ? @L : #L).pop(); ¦ @Q[gauge().level % 2].place = #P;
  { const reading = gauge(); reading.list = @L; reading.list[0] = #P; } ¦ { const { seen } = gauge(); seen.push(@O); seen.at(-1).place = #P; }
  while (gauge().level > 0) { const made = { place: #P }; @Q.push(@O); @O = made; made.place = #P; } ¦ while (gauge().level > 0) { const made = [#P]; @L[0] = #P; @L = made; }
  for (const _ of gauge().seen) { const made = { place: #P }; if (gauge().ok) o = made; else made.place = #P; } ¦ while (gauge().level > 0) [@P, @O.place, @L[0]] = [@O.place, @L[0], #P];
  { const all = []; let last; do all.push((last = { place: #P })); while (gauge().level > 0); last.place = #P; o = all[0]; }
  let <+O> = @O; ¦ let <+L> = @L; ¦ @Q.push(@O); ¦ @Q[0] = @O; ¦ @O = @Q[0] ?? @O;`);

export function randomProgram(seed) {
  const { below, pick } = chance(seed);
  // A place that the limits wrongly leave out shows only if no other trip goes there. So every
  // second program gives each place a name of its own, and makes one trip, at its end.
  const makesOneTrip = seed % 2 === 1;
  const simple = makesOneTrip
    ? [...SIMPLE.filter((text) => !/go_to|return/.test(text)), ...ALIASING, ...ALIASING]
    : SIMPLE;
  let names = 0;

  /** `scope` lists the variables that the template may use. */
  function fill(template, scope, depth, inLoop) {
    const inner = [...scope];
    const declared = [];
    const counter = `count${names++}`;
    let bound = [];
    const text = template.replace(
      /#[A-Z]|@[A-Z]|<\+?[A-Z]>|(?<=let |\+\+|, |; )%|%(?=\+\+)|=>|§|\) \{/g,
      (token) => {
        const type = token.replace(/\W/g, "");
        if (token === "%") return counter;
        if (token === "§") {
          inner.length = scope.length;
          return "";
        }
        if (token === "=>" || token === ") {") {
          inner.push(...bound);
          bound = [];
          return token;
        }
        if (token[0] === "@")
          return pick(inner.filter((each) => each.type === type && each.assignable)).name;
        if (token[0] === "<") {
          const variable = { name: `v${names++}`, type, assignable: token[1] === "+" };
          (variable.assignable ? declared : bound).push(variable);
          return variable.name;
        }
        if (type === "X" || type === "Y")
          return block(inner, depth - 1, type === "Y" || (inLoop && !template.includes("=>")));
        return expression(type, inner, Math.min(depth, 3) - 1);
      },
    );
    scope.push(...declared);
    return text;
  }

  function expression(type, scope, depth) {
    const variables = scope.filter((each) => each.type === type);
    if (depth > 0 && below(3) > 0) return fill(pick(BRANCHES[type]), scope, depth, false);
    if (variables.length > 0 && below(2) === 0) return pick(variables.slice(-2)).name;
    return leaf(type, scope);
  }

  function leaf(type, scope) {
    const text = fill(pick(LEAVES[type]), scope, 0, false).replace(/^[-\d].*/, "($&)");
    return makesOneTrip && type !== "S"
      ? text.replace(/"[a-z]+"/g, () => `"room ${names++}"`)
      : text;
  }

  function block(outer, depth, inLoop, count = 1 + below(3)) {
    const scope = [...outer];
    return Array.from({ length: count }, () => {
      if (inLoop && below(6) === 0)
        return fill(pick(["if (#B) break;", "if (#B) continue;"]), scope, 2, true);
      if (depth > 1 && below(5) < 2) return fill(pick(COMPOUND), scope, depth, inLoop);
      return fill(pick(simple), scope, depth > 0 ? 1 + below(makesOneTrip ? 2 : 3) : 0, inLoop);
    }).join("\n");
  }

  const globals = [..."NSBPLMOQ"].map((type) => ({
    name: type.toLowerCase(),
    type,
    assignable: true,
  }));
  return [
    ...globals.map(({ name, type }) => `let ${name} = ${leaf(type, [])};`),
    block(globals, 4, false, 2 + below(5)),
    pick([
      "go_to({ place: p });",
      "go_to({ place: o.place });",
      "go_to({ place: l[0] });",
      "go_to({ place: q.at(-1)?.place });",
      "for (const place of l) go_to({ place });",
      "q.forEach(({ place }) => go_to({ place }));",
    ]),
    `return [${globals.map(({ name }) => name).join(", ")}];`,
  ].join("\n");
}
