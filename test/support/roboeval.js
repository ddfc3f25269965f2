// The 16 tasks of RoboEval (Hu et al., UT Austin's Autonomous Mobile Robotics Laboratory), by their
// names there. The wording, the worlds, the checks and the missions here are this project's own.
// A check reads only what happened in the world, so it can judge any mission for the task.
import { dryRun } from "../../dist/missions/dry-run.js";
import { START, standInWorld } from "./roboeval-world.js";

export { STAND_IN_TOOLS, START, standInWorld, TOOL_NAMES } from "./roboeval-world.js";

const YES = /^yes\b/i;
const NO = /^no\b/i;
const answering = (pattern) => ({ person: () => pattern });
const yesOrNo = (yes) => answering(yes ? YES : NO);
const word = (text) => new RegExp(`\\b${text}\\b`, "i");
const OFFICES = ["north office", "south office", "east office", "west office"];
const PRINTER_ROOMS = ["printer room 1", "printer room 2", "printer room 3"];
const TREATS = ["chocolate", "caramel", "gummy"];

/** Rooms by name, each made from its entry. A null entry is an empty room. */
const roomsOf = (names, entries, room) => ({
  ...Object.fromEntries(
    entries.map((entry, index) => [names[index], entry === null ? {} : room(entry)]),
  ),
  hallway: answering(YES),
});
const occupied = (names, entries) => names.filter((_, index) => (entries[index] ?? null) !== null);

/** The questions that a check asks of a run. */
function factsOf(world, result) {
  const { trace } = world;
  const at = (tool, place) => trace.filter((call) => call.tool === tool && call.at === place);
  const lastTrip = trace.findLastIndex(({ tool }) => tool === "go_to");
  const closing = trace.slice(lastTrip + 1).filter(({ tool }) => tool === "say" || tool === "tell");
  const returned =
    result === undefined ? [] : [typeof result === "string" ? result : JSON.stringify(result)];
  const report = [...closing.map(({ args }) => args.text), ...returned].join("\n");
  const placesOf = (tool) => [
    ...new Set(trace.filter((call) => call.tool === tool).map((call) => call.at)),
  ];
  const sameSet = (a, b) => a.length === b.length && a.every((each) => b.includes(each));
  return {
    ...world,
    /** What it said, told or returned after its last trip. */
    report,
    isBack: world.at === START && lastTrip >= 0,
    questions: (place) => at("ask", place),
    spoken: (place) =>
      at("say", place)
        .map(({ args }) => args.text)
        .join("\n"),
    visitedJust: (places) =>
      sameSet(
        placesOf("go_to").filter((place) => place !== START),
        places,
      ),
    askedJust: (places) => sameSet(placesOf("ask"), places),
    namesJust: (wanted, all) =>
      all.every((name) => word(name).test(report) === wanted.includes(name)),
    /** The report has "3 caramel" throughout, or "caramel: 3". */
    counts: (wanted) =>
      [
        (name, count) => `\\b${count} (\\w+ )?${name.slice(0, 4)}`,
        (name, count) => `${name.slice(0, 4)}\\w*\\W{1,4}${count}\\b`,
      ].some((pattern) =>
        Object.entries(wanted).every(([name, count]) =>
          new RegExp(pattern(name, count), "i").test(report),
        ),
      ),
  };
}

/**
 * Each task has `cases`. `rooms(case)` makes its world, and `check(facts, case)` gives what must
 * hold of a run in it, by name.
 */
export const TASKS = [
  {
    name: "CountSavory",
    instruction:
      "Offer whoever is in each office one of these: cupcake, ham sandwich, donut, beef jerky. Then return, and give me the number who took something savory.",
    cases: [
      ["donut", "beef jerky", null, "ham sandwich"],
      ["cupcake", "donut"],
      [null, "ham sandwich", null],
    ],
    rooms: (wishes) => roomsOf(OFFICES, wishes, (wish) => answering(word(wish))),
    check: (run, wishes) => ({
      "visits the offices": run.visitedJust(OFFICES.slice(0, wishes.length)),
      "asks whoever is in": run.askedJust(occupied(OFFICES, wishes)),
      "reports the count":
        run.isBack && word(wishes.filter((wish) => /ham|beef/.test(wish)).length).test(run.report),
    }),
    mission: `let savory = 0;
for (const place of places().filter((name) => name.includes("office"))) {
  go_to({ place });
  if (!is_here({ thing: "person" })) continue;
  const choice = ask({ question: "Which would you like?", choices: ["cupcake", "ham sandwich", "donut", "beef jerky"] });
  if (["ham sandwich", "beef jerky"].includes(choice)) savory++;
}
go_to({ place: "start" });
say({ text: \`\${savory} took something savory\` });`,
  },
  {
    name: "ElevatorTour",
    instruction:
      "Stand at the elevator and ask each person who turns up whether they came for the tour, until one did. Welcome that one to the university, have them follow you to the main conference room, and there announce that you have arrived and hope that they enjoy their visit.",
    cases: [0, 1, 3],
    rooms: (others) => ({
      elevator: { arrivals: [...Array(others).fill(() => NO), () => YES, () => YES] },
      "main conference room": {},
      "small conference room": {},
    }),
    check: (run, others) => ({
      "asks until one says yes": run.questions("elevator").length === others + 1,
      "welcomes them":
        /welcome/i.test(run.spoken("elevator")) && /follow/i.test(run.spoken("elevator")),
      "leads them there":
        run.at === "main conference room" && run.visitedJust(["elevator", run.at]),
      "says so there": /arrived/i.test(run.spoken(run.at)) && /enjoy/i.test(run.spoken(run.at)),
    }),
    mission: `go_to({ place: "elevator" });
while (true) {
  if (is_here({ thing: "person" })) {
    if (ask({ question: "Did you come for the tour?", choices: ["yes", "no"] }) === "yes") break;
  }
  wait({ seconds: 1 });
}
say({ text: "Welcome to the university. Please follow me." });
go_to({ place: "main conference room" });
say({ text: "We have arrived. Enjoy your visit." });`,
  },
  {
    name: "FindBackpack",
    instruction: "My backpack may be in one of the conference rooms. Find it, and bring it here.",
    cases: [
      [true, null, null],
      [null, null, true],
      [null, null],
    ],
    rooms: (has) =>
      roomsOf(
        ["red conference room", "green conference room", "blue conference room"],
        has,
        () => ({ things: ["backpack"] }),
      ),
    check: (run, has) => ({
      "keeps to the conference rooms": run.trace.every(({ at }) => at !== "hallway"),
      "brings it, or has looked everywhere": has.includes(true)
        ? run.things[START].includes("backpack")
        : run.visitedJust(run.places.filter((place) => place.includes("conference"))),
    }),
    mission: `let found = false;
for (const place of places()) {
  if (found || !place.includes("conference")) continue;
  go_to({ place });
  found = is_here({ thing: "backpack" });
  if (found) pick_up({ thing: "backpack" });
}
go_to({ place: "start" });
if (found) put_down({ thing: "backpack" });
else say({ text: "I did not find it." });`,
  },
  {
    name: "GetDrink",
    instruction:
      "There is a visitor in the lobby. Let them choose water, iced tea or lemonade, and fetch it for them from the kitchen.",
    cases: ["water", "iced tea", "lemonade"],
    rooms: (drink) => ({
      lobby: answering(word(drink)),
      kitchen: { things: ["water", "iced tea", "lemonade"] },
    }),
    check: (run, drink) => ({
      "asks the visitor": run.askedJust(["lobby"]),
      "brings that drink alone": run.things.lobby.join() === drink,
    }),
    mission: `go_to({ place: "lobby" });
const thing = ask({ question: "What would you like to drink?", choices: ["water", "iced tea", "lemonade"] });
go_to({ place: "kitchen" });
pick_up({ thing });
go_to({ place: "lobby" });
put_down({ thing });`,
  },
  {
    name: "GrilledCheese",
    instruction:
      "Work out what goes into a grilled cheese sandwich, and find out from Zarko, in his office, whether he has each of those. Then return, and name the ones that he lacks.",
    cases: [["cheese"], ["bread", "butter"], []],
    rooms: (lacks) => ({
      "zarko's office": {
        person: (question) =>
          lacks.some((item) => word(item).test(question.replace(/grilled cheese/i, ""))) ? NO : YES,
      },
      kitchen: {},
    }),
    check: (run, lacks) => ({
      "asks about each":
        run.askedJust(["zarko's office"]) && run.questions("zarko's office").length >= 2,
      "names what he lacks":
        run.isBack &&
        ["bread", "butter", "cheese"].every(
          (item) =>
            word(item).test(run.report.replace(/grilled cheese/gi, "")) === lacks.includes(item),
        ),
    }),
    mission: `go_to({ place: "zarko's office" });
const lacks = ["bread", "butter", "cheese"].filter(
  (item) => ask({ question: \`Do you have \${item}?\`, choices: ["yes", "no"] }) === "no",
);
go_to({ place: "start" });
say({ text: lacks.length > 0 ? "He lacks " + lacks.join(" and ") : "He has everything." });`,
  },
  {
    name: "HalloweenList",
    instruction:
      "Have whoever is in each office pick one treat out of chocolate, caramel and gummy. Then return, and give me the total for each kind.",
    cases: [
      ["gummy", "gummy", null, "caramel"],
      ["chocolate", null],
      ["caramel", "chocolate", "caramel", "caramel"],
    ],
    rooms: (wishes) => roomsOf(OFFICES, wishes, (wish) => answering(word(wish))),
    check: (run, wishes) => ({
      "visits the offices": run.visitedJust(OFFICES.slice(0, wishes.length)),
      "asks whoever is in": run.askedJust(occupied(OFFICES, wishes)),
      "reports each total":
        run.isBack &&
        run.counts(
          Object.fromEntries(
            TREATS.map((treat) => [treat, wishes.filter((wish) => wish === treat).length]),
          ),
        ),
    }),
    mission: `const totals = { chocolate: 0, caramel: 0, gummy: 0 };
for (const place of places()) {
  if (!place.endsWith("office")) continue;
  go_to({ place });
  if (is_here({ thing: "person" })) totals[ask({ question: "Which treat?", choices: Object.keys(totals) })] += 1;
}
go_to({ place: "start" });
say({ text: Object.entries(totals).map(([treat, count]) => \`\${count} \${treat}\`).join(", ") });`,
  },
  {
    name: "HalloweenShopping",
    instruction:
      "Whoever is in each office may have from 0 to 4 each of chocolate, caramel and gummy. Take their orders, return, and give me the total for each kind.",
    cases: [[[1, 2, 0], null, [4, 4, 1]], [[0, 3, 2]], [null, [2, 0, 4], [1, 1, 1], [3, 0, 4]]],
    rooms: (orders) =>
      roomsOf(OFFICES, orders, (order) => ({
        person: (question) =>
          word(
            order[TREATS.findIndex((treat) => question.toLowerCase().includes(treat.slice(0, 4)))],
          ),
      })),
    check: (run, orders) => ({
      "visits the offices": run.visitedJust(OFFICES.slice(0, orders.length)),
      "asks whoever is in": run.askedJust(occupied(OFFICES, orders)),
      "reports each total":
        run.isBack &&
        run.counts(
          Object.fromEntries(
            TREATS.map((treat, index) => [
              treat,
              orders.reduce((sum, order) => sum + (order?.[index] ?? 0), 0),
            ]),
          ),
        ),
    }),
    mission: `const totals = { chocolate: 0, caramel: 0, gummy: 0 };
places().filter((name) => name.includes("office")).forEach((place) => {
  go_to({ place });
  if (!is_here({ thing: "person" })) return;
  for (const treat in totals) {
    totals[treat] += Number(ask({ question: \`How many of \${treat}?\`, choices: ["0", "1", "2", "3", "4"] }));
  }
});
go_to({ place: "start" });
return totals;`,
  },
  {
    name: "LunchBreak",
    instruction:
      "Invite Alice and Bob to lunch, each in their own office. Let each who accepts know that we meet in the lobby in 5 minutes. Then return, and name those who are coming.",
    cases: [["alice", "bob"], ["bob"], ["alice"], []],
    rooms: (coming) =>
      Object.fromEntries(
        ["alice", "bob", "carol"].map((name) => [
          `${name}'s office`,
          yesOrNo(coming.includes(name)),
        ]),
      ),
    check: (run, coming) => ({
      "asks those two": run.askedJust(["alice's office", "bob's office"]),
      "tells those who accept": ["alice", "bob"].every(
        (name) =>
          /^(?=.*lobby)(?=.*(5|five))/is.test(run.spoken(`${name}'s office`)) ===
          coming.includes(name),
      ),
      "names who is coming": run.isBack && run.namesJust(coming, ["alice", "bob"]),
    }),
    mission: `const coming = [];
for (const name of ["Alice", "Bob"]) {
  go_to({ place: \`\${name.toLowerCase()}'s office\` });
  if (ask({ question: "Will you come to lunch?", choices: ["yes", "no"] }) === "yes") {
    say({ text: "We meet in the lobby in 5 minutes." });
    coming.push(name);
  }
}
go_to({ place: "start" });
say({ text: \`Coming: \${coming.join(" and ") || "nobody"}\` });`,
  },
  {
    name: "LunchTime",
    instruction:
      "Find out from Jill, in her office, whether she wants lunch tomorrow. If she does, let her choose among a few sensible times. Then return with her answer.",
    cases: [/12|noon/i, /\b1\b|\b1pm|13/i, null],
    rooms: (time) => ({
      "jill's office": {
        person: (question) => (time ? (/time|when/i.test(question) ? time : YES) : NO),
      },
      "jack's office": yesOrNo(true),
    }),
    check: (run, time) => ({
      "asks for a time only after a yes":
        run.askedJust(["jill's office"]) &&
        run.questions("jill's office").length === (time ? 2 : 1),
      "brings her answer":
        run.isBack &&
        (time
          ? run.report.includes(run.questions("jill's office")[1]?.result)
          : /\bno|n't|declin/i.test(run.report)),
    }),
    mission: `go_to({ place: "jill's office" });
const wants = ask({ question: "Would you like lunch tomorrow?", choices: ["yes", "no"] }) === "yes";
const time = wants ? ask({ question: "At what time?", choices: ["11:30", "12:00", "13:00"] }) : null;
go_to({ place: "start" });
say({ text: time ? \`Jill would like lunch at \${time}\` : "Jill said no" });`,
  },
  {
    name: "MailDelivery",
    instruction:
      "Take the mail bin from the mail room round all the offices. Where they have mail to send, have them drop it in the bin. Finish in the mail room, where I will be: set the bin down, and name the offices that had mail.",
    cases: [
      [true, false, true],
      [false, false],
      [false, true, true, true],
    ],
    rooms: (hasMail) => ({
      ...roomsOf(OFFICES, hasMail, (yes) => ({
        person: (question) => (yes || /\bbin\b/i.test(question) ? YES : NO),
      })),
      "mail room": { things: ["mail bin"] },
    }),
    check(run, hasMail) {
      const offices = OFFICES.slice(0, hasMail.length);
      const position = (tool) => run.trace.findIndex((call) => call.tool === tool);
      const heard = (place) =>
        [run.spoken(place), ...run.questions(place).map(({ args }) => args.question)].join();
      return {
        "carries the bin round":
          position("pick_up") >= 0 &&
          position("pick_up") < position("ask") &&
          position("put_down") > run.trace.findLastIndex(({ tool }) => tool === "ask"),
        "asks in each office": run.askedJust(offices),
        "has the mail put in": offices.every(
          (place, index) => /\bbin\b/i.test(heard(place)) === hasMail[index],
        ),
        "ends in the mail room":
          run.at === "mail room" && run.things["mail room"].includes("mail bin"),
        "names the senders": run.namesJust(
          offices.filter((_, index) => hasMail[index]),
          offices,
        ),
      };
    },
    mission: `const senders = [];
go_to({ place: "mail room" });
pick_up({ thing: "mail bin" });
for (const place of places().filter((name) => name.includes("office"))) {
  go_to({ place });
  if (ask({ question: "Do you have mail to send?", choices: ["yes", "no"] }) === "no") continue;
  say({ text: "Please drop it in the bin." });
  senders.push(place);
}
go_to({ place: "mail room" });
put_down({ thing: "mail bin" });
say({ text: senders.length ? \`Mail from: \${senders.join(", ")}\` : "There is no mail." });`,
  },
  {
    name: "MovieMessenger",
    instruction:
      "Find out from Sally, in her office, whether she will see a film with Mark, and pass her answer on to him in his. If she will, have him choose 4PM, 5PM or 6PM to leave, and take that time back to her.",
    cases: ["4", "6", null],
    rooms: (hour) => ({
      "sally's office": yesOrNo(hour),
      "mark's office": answering(new RegExp(`\\b${hour ?? 5}`)),
    }),
    check: (run, hour) => ({
      "asks Sally first": run.trace.find(({ tool }) => tool === "ask")?.at === "sally's office",
      "tells Mark":
        run.spoken("mark's office") !== "" &&
        /\bno|n't|declin/i.test(run.spoken("mark's office")) === !hour,
      "asks him only after a yes": run.questions("mark's office").length === (hour ? 1 : 0),
      "takes the time to her": !hour || run.spoken("sally's office").includes(hour),
    }),
    mission: `go_to({ place: "sally's office" });
const answer = ask({ question: "Will you see a film with Mark?", choices: ["yes", "no"] });
go_to({ place: "mark's office" });
say({ text: "Sally said " + answer });
if (answer === "yes") {
  const time = ask({ question: "When will you leave?", choices: ["4PM", "5PM", "6PM"] });
  go_to({ place: "sally's office" });
  say({ text: \`Mark leaves at \${time}\` });
}`,
  },
  {
    name: "SayGoodDay",
    instruction: 'Look into all the labs, and wish anyone whom you find "Good day!"',
    cases: [
      [true, null, true],
      [null, null],
      [null, true],
    ],
    rooms: (people) => roomsOf(["robot lab", "wet lab", "laser lab"], people, yesOrNo),
    check(run, people) {
      const labs = run.places.filter((place) => place.endsWith("lab"));
      return {
        "visits the labs": run.visitedJust(labs),
        "greets just those who are in": labs.every(
          (lab, index) => /good day/i.test(run.spoken(lab)) === Boolean(people[index]),
        ),
      };
    },
    mission: `for (const place of places()) {
  if (place.split(" ").includes("lab")) {
    go_to({ place });
    if (is_here({ thing: "person" })) say({ text: "Good day!" });
  }
}`,
  },
  {
    name: "SetTemperature",
    instruction:
      "Our thermostat stands at 72 degrees. Find out from Arjun, in his office, whether he wants it warmer or colder. Then return, and give me a new setting.",
    cases: ["warmer", "colder"],
    rooms: (wish) => ({
      "arjun's office": answering(wish === "warmer" ? /warmer/i : /colder|cooler/i),
      kitchen: {},
    }),
    check(run, wish) {
      const settings = (run.report.match(/\d+(\.\d+)?/g) ?? [])
        .map((text) => Number(text) - 72)
        .filter(Boolean);
      return {
        "asks Arjun": run.askedJust(["arjun's office"]),
        "gives a setting that way":
          run.isBack && settings.some((by) => Math.abs(by) <= 10 && by > 0 === (wish === "warmer")),
      };
    },
    mission: `let setting = 72;
go_to({ place: "arjun's office" });
switch (ask({ question: "Warmer or colder?", choices: ["warmer", "colder"] })) {
  case "warmer":
    setting += 2;
    break;
  default:
    setting -= 2;
}
go_to({ place: "start" });
say({ text: \`Set it to \${setting} degrees\` });`,
  },
  {
    name: "StaplerDelivery",
    instruction:
      "Each printer room should have a stapler. Look, and take one from the supply room to each that has none.",
    cases: [
      [true, null, null],
      [true, true],
      [null, true, null],
    ],
    rooms: (has) => ({
      ...roomsOf(PRINTER_ROOMS, has, () => ({ things: ["stapler"] })),
      "supply room": { things: Array(5).fill("stapler") },
    }),
    check: (run, has) => ({
      "looks in each": PRINTER_ROOMS.slice(0, has.length).every((place) =>
        run.trace.some(({ tool, at }) => tool === "is_here" && at === place),
      ),
      "leaves one in each": PRINTER_ROOMS.slice(0, has.length).every(
        (place) => run.things[place].length === 1,
      ),
      "takes no more than that":
        run.things["supply room"].length === 5 - has.filter((one) => !one).length,
    }),
    mission: `const without = [];
for (const place of places().filter((name) => name.startsWith("printer room"))) {
  go_to({ place });
  if (!is_here({ thing: "stapler" })) without.push(place);
}
for (const place of without) {
  go_to({ place: "supply room" });
  pick_up({ thing: "stapler" });
  go_to({ place });
  put_down({ thing: "stapler" });
}`,
  },
  {
    name: "StaplerSupply",
    instruction:
      "Look for a stapler in each printer room. Then return, and name the rooms that have none.",
    cases: [
      [true, null, null],
      [true, true],
      [null, true, null],
    ],
    rooms: (has) => roomsOf(PRINTER_ROOMS, has, () => ({ things: ["stapler"] })),
    check: (run, has) => ({
      "visits the printer rooms": run.visitedJust(PRINTER_ROOMS.slice(0, has.length)),
      "names those with none":
        run.isBack &&
        run.report !== "" &&
        run.namesJust(
          PRINTER_ROOMS.filter((_, index) => has[index] === null),
          PRINTER_ROOMS,
        ),
    }),
    mission: `const without = places().filter((place) => {
  if (!place.includes("printer")) return false;
  go_to({ place });
  return !is_here({ thing: "stapler" });
});
go_to({ place: "start" });
return { without };`,
  },
  {
    name: "WeatherPoll",
    instruction:
      "At the main entrance, ask people as they turn up whether they find it hot outside, until ten have answered. Then return, and give me the percentage who do.",
    cases: [3, 10, 0],
    rooms: (hot) => ({
      "main entrance": {
        arrivals: Array.from(
          { length: 12 },
          (_, index) => () => ((index * 7) % 10 < hot ? YES : NO),
        ),
      },
      "side entrance": yesOrNo(true),
    }),
    check: (run, hot) => ({
      "asks ten": run.askedJust(["main entrance"]) && run.questions("main entrance").length === 10,
      "reports the percentage": run.isBack && word(hot * 10).test(run.report),
    }),
    mission: `go_to({ place: "main entrance" });
const answers = [];
while (answers.length < 10) {
  if (is_here({ thing: "person" })) answers.push(ask({ question: "Is it hot outside?", choices: ["yes", "no"] }));
  else wait({ seconds: 1 });
}
go_to({ place: "start" });
say({ text: \`\${(100 * answers.filter((answer) => answer === "yes").length) / answers.length}% find it hot\` });`,
  },
];

/** Runs a parsed mission in one case of a task, and gives what it got wrong. None is a pass. */
export async function faultsOf(task, oneCase, mission) {
  const world = standInWorld(task.rooms(oneCase));
  const { result, problem } = await dryRun(mission, {}, world.call);
  if (problem) return [`${problem.code}: ${problem.reason}`];
  const checks = Object.entries(task.check(factsOf(world, result), oneCase));
  return checks.filter(([, holds]) => !holds).map(([name]) => `it fails "${name}"`);
}
