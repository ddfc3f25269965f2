// The night round: in each room, read the gauge and the door and take a picture. A room that is shut
// is skipped. Then go home.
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
  readings[room] = { gauge: gauge(), door: door(), picture: snapshot() };
}
go_to({ place: "dock" });
return { readings, skipped };
