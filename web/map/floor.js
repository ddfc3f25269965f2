const [FREE, OCCUPIED] = [0, 1];

/** The robot's map as a picture, one pixel a cell. */
export class Floor {
  #cells;
  #picture;
  #painted;

  async load(map) {
    const response = map && (await fetch("api/map"));
    const cells = response?.ok ? new Uint8Array(await response.arrayBuffer()) : undefined;
    // Another size is of a newer map, which is announced next.
    if (map && cells?.length !== map.width * map.height) return;
    [this.map, this.#cells, this.#painted] = [map, cells, undefined];
  }

  /** `colours` are "#rrggbb". */
  picture(colours) {
    if (this.#painted === colours) return this.#picture;
    const { width, height } = this.map;
    const image = new ImageData(width, height);
    const pixelOf = (hex) => {
      const bytes = Uint8Array.from(`${hex}ff`.match(/\w\w/g), (pair) => Number.parseInt(pair, 16));
      return new Uint32Array(bytes.buffer)[0];
    };
    const palette = new Uint32Array(256);
    [palette[FREE], palette[OCCUPIED]] = [pixelOf(colours.floor), pixelOf(colours.wall)];
    const [pixels, cells] = [new Uint32Array(image.data.buffer), this.#cells];
    for (let i = 0; i < cells.length; i++) pixels[i] = palette[cells[i]];
    this.#picture = Object.assign(document.createElement("canvas"), { width, height });
    this.#picture.getContext("2d").putImageData(image, 0, 0);
    this.#painted = colours;
    return this.#picture;
  }
}
