// The night round: read the gauge and the door in each room, skip a room that is shut, go home.
const readings = {};
const skipped = {};
for (const room of ["lab", "store", "boiler"]) {
  try {
    go_to({ place: room, patience: inputs.patience ?? 20 });
  } catch (problem) {
    if (problem.code !== "blocked") throw problem;
    skipped[room] = problem.reason;
    tell({ text: `The ${room} is shut, so I go on.` });
    continue;
  }
  readings[room] = { gauge: gauge(), door: door() };
}
go_to({ place: "dock" });
return { readings, skipped };
