import { effect, type ReadonlySignal } from "@preact/signals";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Point } from "../../src/geometry/pose.js";
import { floor } from "./floor.js";
import type { Box } from "./labels.js";
import { Painter } from "./painter.js";
import type { Scene } from "./scene.js";
import type { Viewport } from "./viewport.js";

const TAP_PIXELS = 6;

/** Where the canvas's siblings lie on it. */
function coveredParts(canvas: HTMLElement): Box[] {
  const siblings = [...(canvas.parentElement?.children ?? [])] as HTMLElement[];
  return siblings
    .filter((node) => node !== canvas)
    .map(({ offsetLeft, offsetTop, offsetWidth, offsetHeight }) => ({
      left: offsetLeft - canvas.offsetLeft,
      top: offsetTop - canvas.offsetTop,
      width: offsetWidth,
      height: offsetHeight,
    }));
}

/** Paints once in each frame in which something has changed. Returns the function that ends this. */
function keepPainted(canvas: HTMLCanvasElement, viewport: Viewport, scene: ReadonlySignal<Scene>) {
  const painter = new Painter(canvas, viewport);
  let frame = 0;
  const repaint = () => {
    frame ||= requestAnimationFrame(() => {
      frame = 0;
      if (viewport.width === 0) return;
      viewport.fit(scene.value, floor.value);
      painter.paint(scene.value, floor.value, coveredParts(canvas));
    });
  };
  const stopEffect = effect(() => {
    for (const source of [scene, floor, viewport.mode, viewport.moves]) void source.value;
    repaint();
  });
  const observer = new ResizeObserver(() => {
    Object.assign(viewport, { width: canvas.clientWidth, height: canvas.clientHeight });
    repaint();
  });
  observer.observe(canvas);
  const scheme = matchMedia("(prefers-color-scheme: dark)");
  scheme.onchange = () => {
    painter.readColours();
    repaint();
  };
  return () => {
    stopEffect();
    observer.disconnect();
    cancelAnimationFrame(frame);
    scheme.onchange = null;
  };
}

interface Props {
  id: string;
  label: string;
  /** Neither of these two may be replaced by another. */
  scene: ReadonlySignal<Scene>;
  viewport: Viewport;
  /** `spot` is in the canvas's CSS pixels. */
  onTap?(spot: Point): void;
  onKeyDown?(event: KeyboardEvent): void;
}

/** A scene on the robot's map. One finger taps or pans, and two zoom. It fills its positioned parent. */
export function MapCanvas({ id, label, scene, viewport, onTap, onKeyDown }: Props) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const gesture = useRef({ fingers: new Map<number, Point>(), travelled: 0 }).current;
  const { fingers } = gesture;
  useLayoutEffect(() => keepPainted(canvas.current as HTMLCanvasElement, viewport, scene), []);

  function move({ pointerId, offsetX: x, offsetY: y }: PointerEvent): void {
    const last = fingers.get(pointerId);
    if (!last) return;
    const [, other] = [...fingers].find(([id]) => id !== pointerId) ?? [];
    fingers.set(pointerId, [x, y]);
    gesture.travelled += Math.hypot(x - last[0], y - last[1]);
    if (other) {
      const spread = ([left, top]: Point) =>
        Math.max(1, Math.hypot(left - other[0], top - other[1]));
      viewport.zoom(spread([x, y]) / spread(last), other);
    } else if (gesture.travelled > TAP_PIXELS) viewport.pan(x - last[0], y - last[1]);
  }

  return (
    <canvas
      id={id}
      ref={canvas}
      class="map"
      tabIndex={0}
      aria-label={label}
      onPointerDown={({ currentTarget, pointerId, offsetX, offsetY }) => {
        currentTarget.setPointerCapture(pointerId);
        fingers.set(pointerId, [offsetX, offsetY]);
        gesture.travelled = fingers.size > 1 ? Number.POSITIVE_INFINITY : 0;
      }}
      onPointerMove={move}
      onLostPointerCapture={({ pointerId }) => fingers.delete(pointerId)}
      // On the click rather than the lift, or the click would land on the buttons that a tap shows.
      onClick={({ offsetX, offsetY }) => {
        if (gesture.travelled <= TAP_PIXELS) onTap?.([offsetX, offsetY]);
      }}
      onWheel={(event) => {
        event.preventDefault();
        viewport.zoom(Math.exp(-event.deltaY / 500), [event.offsetX, event.offsetY]);
      }}
      onKeyDown={onKeyDown}
    />
  );
}
