import { $, setText } from "../dom.js";
import { isLive, on, state } from "../state.js";

let audio;

const soundIsOn = () => $("sound").getAttribute("aria-pressed") === "true";

export function chime() {
  if (!soundIsOn() || !audio) return;
  for (const [index, frequency] of [660, 880].entries()) {
    const at = audio.currentTime + index * 0.14;
    const [tone, volume] = [new OscillatorNode(audio, { frequency }), new GainNode(audio)];
    volume.gain.setValueAtTime(0.25, at).exponentialRampToValueAtTime(0.001, at + 0.3);
    tone.connect(volume).connect(audio.destination);
    tone.start(at);
    tone.stop(at + 0.3);
  }
}

/** A browser allows sound only once the person has touched the page. */
function unlockSound() {
  if (soundIsOn()) audio ??= new AudioContext();
}

$("sound").setAttribute("aria-pressed", localStorage.sound === "true");
$("sound").onclick = () => {
  localStorage.sound = !soundIsOn();
  $("sound").setAttribute("aria-pressed", localStorage.sound);
  unlockSound();
  chime();
};
addEventListener("click", unlockSound);

on(["waitingCount", "connection", "site", "headline"], () => {
  const { waitingCount = 0, site, headline, connection } = state;
  setText($("count"), waitingCount || "");
  const parts = isLive() ? [headline?.latched && "Stopped", site?.robot] : [];
  if (connection === "lost" || connection === "displaced") parts.push("No connection");
  const count = isLive() && waitingCount > 0 ? `(${waitingCount}) ` : "";
  document.title = count + [...parts, "Interlock"].filter(Boolean).join(" · ");
});
