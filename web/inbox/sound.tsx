import { signal } from "@preact/signals";

const isOn = signal(localStorage.sound === "true");
let audio: AudioContext | undefined;

export function chime(): void {
  if (!isOn.peek() || !audio) return;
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
function unlock(): void {
  if (isOn.value) audio ??= new AudioContext();
}
addEventListener("click", unlock);

function toggle(): void {
  localStorage.sound = isOn.value = !isOn.value;
  unlock();
  chime();
}

export const SoundSwitch = () => (
  <button id="sound" type="button" class="quiet" aria-pressed={isOn.value} onClick={toggle}>
    Sound
  </button>
);
