// The demo's mission: take a picture at each of three places, of which the last is home.
go_to({ place: "dock" });
const dock = snapshot();
go_to({ place: "shelves" });
const shelves = snapshot();
go_to({ place: "home" });
const home = snapshot();
return { dock, shelves, home };
