import { signal, useComputed, useSignal } from "@preact/signals";
import { useEffect, useRef } from "preact/hooks";
import type { Problem } from "../../../src/protocol/problem.js";
import { isLive, panel, pushed } from "../../state.js";
import { Button } from "../../ui/actions.js";
import { sentence } from "../../words.js";

const POLL_MS = 600;
const TIMEOUT_MS = 3000;
/** An older picture is dimmed and says its age, so that nobody drives by it. */
const CURRENT_MS = 2500;

const isOn = signal(localStorage.camera !== "false");
const switchTo = (on: boolean) => (localStorage.camera = isOn.value = on);

/** When the picture on the canvas was taken, by `performance.now()`, or why there is none. */
type Shown = { takenAt: number } | { fault: string } | undefined;

async function fetchInto(canvas: HTMLCanvasElement, camera: string): Promise<Shown> {
  const askedAt = performance.now();
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  const response = await fetch(`api/cameras/${encodeURIComponent(camera)}`, { signal });
  if (response.status === 204) return undefined;
  if (!response.ok) return { fault: sentence(((await response.json()) as Problem).reason) };
  const picture = await createImageBitmap(await response.blob());
  Object.assign(canvas, { width: picture.width, height: picture.height });
  canvas.getContext("2d")?.drawImage(picture, 0, 0);
  picture.close();
  return { takenAt: askedAt - Number(response.headers.get("x-age-ms")) };
}

function Picture({ camera }: { camera: string }) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const shown = useSignal<Shown>();
  const isWatched = panel.value === "drive" && isLive();
  useEffect(() => {
    let goesOn = isWatched;
    void (async () => {
      while (goesOn && canvas.current) {
        // If the fetch fails, the last picture stays and grows old.
        const next = !document.hidden && (await fetchInto(canvas.current, camera).catch(() => {}));
        if (next) shown.value = next;
        await new Promise((resume) => setTimeout(resume, POLL_MS));
      }
    })();
    return () => {
      goesOn = false;
    };
  }, [isWatched]);
  const doubt = useComputed(() => {
    if (!isLive() || !pushed.beat.value) return "No connection";
    if (!shown.value) return "Waiting for a picture…";
    if ("fault" in shown.value) return shown.value.fault;
    const age = performance.now() - shown.value.takenAt;
    return age > CURRENT_MS ? `${Math.round(age / 1000)} s old` : undefined;
  }).value;
  return (
    <>
      <canvas
        ref={canvas}
        width={640}
        height={480}
        class={doubt ? "doubtful" : undefined}
        role="img"
        aria-label={`What the camera ${camera} sees`}
      />
      <span class="muted">{doubt ?? `Camera ${camera}`}</span>
    </>
  );
}

export function Camera() {
  const names = pushed.site.value?.cameras ?? [];
  const [turn, isLarge] = [useSignal(0), useSignal(false)];
  const camera = names[turn.value % names.length];
  if (camera === undefined) return null;
  if (!isOn.value) {
    return (
      <Button id="camera-on" class="quiet" onPress={() => switchTo(true)}>
        Camera
      </Button>
    );
  }
  return (
    <div id="camera" class={isLarge.value ? "large" : undefined}>
      <Picture key={camera} camera={camera} />
      <div class="chips">
        <Button class="quiet" onPress={() => (isLarge.value = !isLarge.value)}>
          {isLarge.value ? "Smaller" : "Larger"}
        </Button>
        <Button class="quiet" label="Hide the camera" onPress={() => switchTo(false)}>
          Hide
        </Button>
        {names.length > 1 && (
          <Button class="quiet" onPress={() => turn.value++}>
            Next camera
          </Button>
        )}
      </div>
    </div>
  );
}
