// Clouds and depth images as real drivers lay them out.
import { LENS } from "./depth.js";

const [UINT8, FLOAT32, FLOAT64] = [2, 7, 8];
const field = (name, offset, datatype = FLOAT32) => ({ name, offset, datatype, count: 1 });
const XYZ = [field("x", 0), field("y", 4), field("z", 8)];

/** `invalid` is what stands for a point that was not measured; with none, it is left out. */
export const LAYOUTS = {
  RealSense: { fields: [...XYZ, field("rgb", 16)], pointStep: 20 },
  "RealSense, ordered": { fields: XYZ, pointStep: 16, invalid: 0, isOrdered: true },
  "OAK-D": { fields: XYZ, pointStep: 12, invalid: 0, isOrdered: true },
  depth_image_proc: {
    ...{ fields: [...XYZ, field("rgb", 16)], pointStep: 32 },
    ...{ invalid: Number.NaN, isOrdered: true },
  },
  Livox: {
    fields: [
      ...[...XYZ, field("intensity", 12), field("tag", 16, UINT8), field("line", 17, UINT8)],
      field("timestamp", 18, FLOAT64),
    ],
    ...{ pointStep: 26, invalid: 0 },
  },
};

/** The fields of a PointCloud2 for these depths, in the optical frame. */
export function cloudOf(depths, layout, lens = LENS) {
  const { fields, pointStep, invalid, isOrdered } = layout;
  const data = Buffer.alloc(depths.length * pointStep, 0x55);
  let count = 0;
  depths.forEach((z, pixel) => {
    if (z === 0 && invalid === undefined) return;
    const x = (((pixel % lens.width) - lens.cx) / lens.fx) * z;
    const y = ((Math.floor(pixel / lens.width) - lens.cy) / lens.fy) * z;
    for (const [axis, value] of [x, y, z].entries()) {
      data.writeFloatLE(z === 0 ? invalid : value, count * pointStep + fields[axis].offset);
    }
    count++;
  });
  const [width, height] = isOrdered ? [lens.width, lens.height] : [count, 1];
  return {
    ...{ width, height, fields, is_bigendian: false, is_dense: !Number.isNaN(invalid) },
    ...{ point_step: pointStep, row_step: width * pointStep },
    data: new Uint8Array(data.subarray(0, count * pointStep)),
  };
}
