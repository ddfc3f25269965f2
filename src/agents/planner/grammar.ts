import { namesOf } from "./places.js";
import type { PlanningContext } from "./planning-context.js";
import { EXAMPLE_TOOLS, otherFunctions } from "./preamble.js";
import { TOPICS } from "./replies.js";

/** Everyone can write these, so that a missing right is refused by name and not planned around. */
const ACTIONS = ["drive_forward", "drive_back", "turn_left", "turn_right", "turn_around", "wait"];
const READINGS = ["battery_percent", "distance_ahead", "observe", "places", "now"];
const OTHERS = ["tell", "ask", "stop", "again", "undo", "unknown_place", "clarify", "refuse"];

/** GBNF reads a string as JSON writes it. */
export const oneOf = (texts: string[]) => texts.map((text) => JSON.stringify(text)).join(" | ");
const quoted = (names: readonly string[]) => names.map((name) => JSON.stringify(name));

const LANGUAGE = String.raw`
root ::= statement (end statement)* ";"?
end ::= ";"? "\n" "\n"? " "{0,20}
block ::= " {\n" " "{0,20} (statement end)* "}"
statement ::= "not_an_order()" | call | branch | choice | loop | attempt | declaration | change | "break" | "continue" | "return" (" " value)?
branch ::= "if (" value ")" block (" else" (block | " " branch))?
choice ::= "switch (" value ") {" (end ("case " value | "default") ":" (end statement)*)+ end "}"
loop ::= ("while (" value | "for (" (declaration "; " value "; " change | ("const " | "let ") (name | "[" name (", " name)* "]") (" of " | " in ") value)) ")" block
attempt ::= "try" block " catch" (" (" name ")")? block
declaration ::= ("const " | "let ") [a-z] [a-zA-Z0-9]{0,23} " = " value
change ::= [a-z] [a-zA-Z0-9]{0,23} field* ("++" | "--" | " " [-+*]? "= " value | ".push(" value ")")
call ::= "go_to(" (place (", " route)? | point) ")" | ("face(" place | "nearest(" places? | function "(" values? | "answer(" (topic | "\"place\", " place)) ")"
place ::= known-place | variable | call
places ::= "[" place (", " place)* "]" | variable | call
route ::= "{" " "? option (", " option)* " "? "}"
option ::= ("via" | "via_one_of") ": " places | ("avoid" | "via_any_but") ": " ("[" avoided (", " avoided)* "]" | variable) | "patience: " value
avoided ::= place | known-zone
point ::= "{" " "? "x: " value ", y: " value (", yaw: " value)? " "? "}"
values ::= value (", " value)*
value ::= term (" " ("+" | "-" | "*" | "/" | "%" | [<>] "="? | [=!] "=" "="? | "&&" | "||" | "??" | "?" | ":") " " term)*
term ::= [-!]? (number | string | template | list | object | (name | call | ("Number" | "String" | "parseInt") "(" value ")" | "(" value ")") (field | "." name "(" ((arrow | value) (", " value)*)? ")")*)
arrow ::= (name | "(" name (", " name)? ")") " => " value
variable ::= name field*
field ::= "." name | "[" value "]"
list ::= "[" values? "]"
object ::= "{" " "? (entry (", " entry)*)? " "? "}"
entry ::= name (": " value)? | string ": " value
number ::= [0-9]{1,7} ("." [0-9]{1,7})?
name ::= [a-zA-Z_] [a-zA-Z0-9_]{0,39}
string ::= "\"" [^"\\\n]* "\""
template ::= "\x60" ([^\x60$\\\n] | "$" "{" value "}")* "\x60"`;

/**
 * The programs that the model may write: the language, these tools, and the real places. An errand
 * may call any name, since a model that is told of a made-up function can write it without.
 */
export function grammarFor(
  { tools, places, zones = [] }: PlanningContext,
  isErrand = false,
): string {
  const own = otherFunctions(tools);
  // A small model copies the examples' tools. That marks the job as an errand.
  if (own.length > 0) own.push(...EXAMPLE_TOOLS);
  const known = (names: string[]) => (names.length > 0 ? oneOf(quoted(names)) : "variable");
  // An alias that only begins its place's name would split the model's probability between the two.
  const spellings = Object.keys(places).flatMap((name) =>
    namesOf(places, name).filter((called) => !name.startsWith(`${called} `)),
  );
  return [
    LANGUAGE.trim(),
    `function ::= ${oneOf([...ACTIONS, ...READINGS, ...OTHERS, ...own])}${isErrand ? " | name" : ""}`,
    `topic ::= ${oneOf(quoted(TOPICS))}`,
    `known-place ::= ${known(spellings)}`,
    `known-zone ::= ${known(zones)}`,
  ].join("\n");
}
