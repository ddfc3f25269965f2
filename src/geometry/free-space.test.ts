import { describe, expect, test } from "vitest";
import { FreeSpace } from "./free-space.js";
import { PointIndex } from "./point-index.js";
import { toWorld } from "./pose.js";

const { PI } = Math;
/** Its corners are 0.25 m from its centre. */
const footprint = [
  [-0.2, -0.15],
  [0.2, -0.15],
  [0.2, 0.15],
  [-0.2, 0.15],
];
/** Points are given as seen from this pose, which is where the base starts. */
const start = { x: 3, y: -2, yaw: 0.5 };
const placed = (point) => toWorld(start, point);

function at(ahead, left = 0, turned = 0, reverse = false) {
  const [x, y] = placed([ahead, left]);
  return { x, y, yaw: start.yaw + turned, reverse };
}

function spaceWith(obstacles, { unseen = [], spare = 0, outline = footprint } = {}) {
  const shape = { footprint: outline, margin: 0.05 };
  const index = new PointIndex(obstacles.map(placed), 0.6);
  return new FreeSpace({ shape, from: start, unseen: unseen.map(placed) }, index, spare);
}

describe("driving", () => {
  test("it stops its margin and the spare metres short of a post, either way", () => {
    const space = spaceWith(
      [
        [2, 0.1],
        [-1, 0],
      ],
      { spare: 0.1 },
    );
    expect(space.driveRoom(start, at(3))).toBeCloseTo(1.65, 2);
    expect(space.driveRoom(start, at(-3, 0, 0, true))).toBeCloseTo(0.65, 2);
    expect([1.64, 1.66].map((metres) => space.canDrive(start, at(metres)))).toEqual([true, false]);
  });

  test("a long tail leads when it reverses", () => {
    const outline = [
      [0.1, -0.1],
      [0.1, 0.1],
      [-0.3, 0],
    ];
    const space = spaceWith([[-1, 0]], { outline });
    expect(space.driveRoom(start, at(-3, 0, 0, true))).toBeCloseTo(0.65, 2);
    expect(space.driveRoom(start, at(-3))).toBeCloseTo(0.85, 2);
  });

  test("the nearest post counts, and not one in the empty corner beside a pointed nose", () => {
    const outline = [
      [0.3, 0],
      [-0.1, 0.3],
      [-0.1, -0.3],
    ];
    const space = spaceWith(
      [
        [0.4, 0],
        [0.3, 0.3],
      ],
      { outline },
    );
    expect(space.driveRoom(start, at(0.1))).toBeCloseTo(0.05, 2);
  });

  test("it passes a post with 15 cm beside it, and no less", () => {
    const passes = (left) => spaceWith([[2, left]], { spare: 0.1 }).canDrive(start, at(3));
    expect([0.301, 0.299, -0.301, -0.299].map(passes)).toEqual([true, false, true, false]);
  });

  test.each([
    ["in the open, all that is asked", 0.25, 0.15],
    ["within the spare metres, half of them less than it has", 0.12, 0.07],
    ["just outside its margin, the margin", 0.07, 0.05],
    ["within its margin, what it has", 0.03, 0.03],
  ])("near its start it keeps, if it stands %s", (_, has, keeps) => {
    const space = spaceWith(
      [
        [0, 0.15 + has],
        [0.7, 0],
      ],
      { spare: 0.1 },
    );
    expect(space.driveRoom(start, at(0.55))).toBeCloseTo(0.5 - keeps, 2);
  });

  test("with a point inside its outline, it has no way out", () => {
    expect(spaceWith([[-0.19, 0]]).driveRoom(start, at(1))).toBe(0);
  });

  test("0.6 m from its start, it needs the whole margin again", () => {
    const wall = Array.from({ length: 20 }, (_, i) => [i / 10, 0.18]);
    expect([0.59, 0.61].map((metres) => spaceWith(wall).canDrive(start, at(metres)))).toEqual([
      true,
      false,
    ]);
  });

  test("it keeps 2 cm from unseen ground, or what it has at its start", () => {
    const room = (unseen) => spaceWith([], { unseen }).driveRoom(start, at(1));
    expect(room([[0.5, 0]])).toBeCloseTo(0.28, 2);
    expect(
      room([
        [0.5, 0],
        [0, 0.16],
      ]),
    ).toBeCloseTo(0.29, 2);
  });
});

describe("turning", () => {
  // The left side comes within `gap` of a point 0.22 m to the left when 0.22 cos(turn) = 0.15 + gap.
  const turnUntil = (gap) => expect.closeTo(Math.acos((0.15 + gap) / 0.22) - 0.01, 1.6);

  test("with nothing near, it turns as far as asked", () => {
    expect(spaceWith([]).turnRoom(start, -2)).toBe(2);
  });

  test("it turns until its margin meets a post, or until 2 cm from unseen ground", () => {
    expect(spaceWith([[0, 0.22]]).turnRoom(start, 2)).toEqual(turnUntil(0.05));
    expect(spaceWith([], { unseen: [[0, 0.22]] }).turnRoom(start, 2)).toEqual(turnUntil(0.02));
    expect(spaceWith([[0, 0.22]], { unseen: [[0, -0.26]] }).turnRoom(start, 2)).toEqual(
      turnUntil(0.05),
    );
  });

  test("it can turn a corner away from a post, and not towards it", () => {
    const space = spaceWith([[0.15, 0.201]]);
    expect([space.turnRoom(start, -0.5), space.turnRoom(start, 0.5)]).toEqual([0.5, 0]);
  });

  test.each([0, 1, 2, 4])(
    "a whole turn needs the circle of its corners clear, at %f rad",
    (bearing) => {
      const point = (range) => [range * Math.cos(bearing), range * Math.sin(bearing)];
      const turns = (space) => space.turnRoom(start, 2 * PI) === 2 * PI;
      expect([0.301, 0.295].map((range) => turns(spaceWith([point(range)])))).toEqual([
        true,
        false,
      ]);
      expect(
        [0.271, 0.265].map((range) => turns(spaceWith([], { unseen: [point(range)] }))),
      ).toEqual([true, false]);
    },
  );

  test("unseen ground that it may slide along forbids a turn", () => {
    const space = spaceWith([], { unseen: [[0, 0.16]] });
    expect([space.canDrive(start, at(1)), space.turnRoom(start, 1)]).toEqual([true, 0]);
  });

  test("0.6 m from its start, a turn needs the whole margin again", () => {
    const start = { shape: { footprint, margin: 0.05 }, from: { x: 0, y: 0, yaw: 0 }, unseen: [] };
    const space = new FreeSpace(
      start,
      new PointIndex(
        [
          [0, 0.17],
          [0.6, 0.29],
        ],
        0.6,
      ),
      0,
    );
    expect([0.599, 0.6].map((x) => space.canFace({ x, y: 0, yaw: 0 }, 2))).toEqual([true, false]);
  });

  test("it faces a heading by the shorter way", () => {
    const faces = (turn) => spaceWith([[0, 0.22]]).canFace(start, start.yaw + turn);
    expect([0, 0.4, -0.4, 2 * PI - 0.4, 0.45, -0.45].map(faces)).toEqual([
      true,
      true,
      true,
      true,
      false,
      false,
    ]);
  });

  test("a heading that differs only by rounding needs no room", () => {
    const faces = (turn) =>
      spaceWith([], { unseen: [[0, 0.16]] }).canFace({ ...start, yaw: 0 }, turn);
    expect([1e-6, 2e-6].map(faces)).toEqual([true, false]);
  });
});

describe("following a path", () => {
  const bend = [at(0), at(2), at(2, 2)];

  test("every leg and every turn between them must fit", () => {
    const follows = (post) => spaceWith([post]).canFollow(bend);
    expect(
      [
        [1, 1],
        [1, 0],
        [2, 1],
        [2.26, 0],
      ].map(follows),
    ).toEqual([true, false, false, false]);
  });

  test("the turn at the start counts if its heading is given", () => {
    const follows = (yaw) => spaceWith([[0, 0.22]]).canFollow(bend, yaw);
    expect([undefined, start.yaw, start.yaw + 1].map(follows)).toEqual([true, true, false]);
  });

  test("the turn at the end counts if its heading is given", () => {
    const follows = (yaw) => spaceWith([[2.22, 2]]).canFollow(bend, undefined, yaw);
    expect([undefined, start.yaw + PI / 2, start.yaw].map(follows)).toEqual([true, true, false]);
  });

  test("a path with no legs is a turn on the spot, if both headings are given", () => {
    const follows = (yaw) => spaceWith([[0, 0.22]]).canFollow([at(0)], yaw, start.yaw + 1);
    expect([undefined, start.yaw].map(follows)).toEqual([true, false]);
  });
});

describe("the legs of other bases", () => {
  test("a slide leads with the side of the footprint", () => {
    const to = { ...at(0, 2), facing: start.yaw };
    expect(spaceWith([[0, 1]]).driveRoom(start, to)).toBeCloseTo(0.8, 1);
    expect(spaceWith([[0.24, 1]]).canDrive(start, to)).toBe(false);
    expect(spaceWith([[0.26, 1]]).canDrive(start, to)).toBe(true);
  });

  test("an arc is swept along its bend, and ends with the heading that it turned to", () => {
    const to = { ...at(1, 1), curvature: 1 };
    expect(spaceWith([[0.5, 0.5]]).canDrive(start, to)).toBe(true);
    expect(spaceWith([[0.83, 0.17]]).canDrive(start, to)).toBe(false);
    const beside = spaceWith([[0.78, 1.1]]);
    expect(beside.canFollow([at(0), to], start.yaw, start.yaw + PI / 2)).toBe(true);
    expect(beside.canFollow([at(0), to], start.yaw, start.yaw)).toBe(false);
  });
});
