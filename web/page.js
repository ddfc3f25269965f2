const post = (path) => fetch(`/api/${path}`, { method: "POST" });
const map = document.querySelector("#map").getContext("2d");
const list = document.querySelector("#approvals");
document.querySelector("#stop").onclick = () => post("stop");

function card({ id, requesters, steps }) {
  const item = document.createElement("li");
  item.append(`${requesters[0].id}: ${steps.map((step) => step.summary).join("; ")} `);
  for (const verb of ["Approve", "Deny"]) {
    const onclick = () => post(`approvals/${id}/${verb.toLowerCase()}`);
    item.append(Object.assign(document.createElement("button"), { textContent: verb, onclick }));
  }
  return item;
}

setInterval(async () => {
  const { robot, approvals } = await (await fetch("/api/view")).json();
  map.clearRect(0, 0, 600, 400);
  for (const [x, y] of robot.points) map.fillRect(120 + x * 40, 240 - y * 40, 2, 2);
  map.strokeRect(112 + robot.pose.x * 40, 232 - robot.pose.y * 40, 16, 16);
  const ids = approvals.map(({ id }) => id).join();
  if (list.dataset.ids !== ids) list.replaceChildren(...approvals.map(card));
  list.dataset.ids = ids;
}, 200);
