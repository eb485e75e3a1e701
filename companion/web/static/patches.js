// Cut a video into patches: of each frame, only the rectangle that has changed since the frame before.

const LONGEST_SIDE = 1600;
const QUALITY = 0.8;
/** Change is looked for in cells of this many pixels. A cell has changed if one of its colours differs by so many levels. */
const CELL = 16;
const LEVELS = 22;
/** A patch takes in this many cells around the change, where a shadow's edge may be too faint to count. */
const MARGIN = 2;
/** A camera may repeat a frame in the middle of a motion, so the table is still only after this many seconds. */
const SETTLED = 0.08;
/** A still table is sent whole after this many seconds, in case something changed too slightly to notice. */
const REFRESH = 6;

function context(width, height, old) {
  const canvas = old?.canvas ?? document.createElement("canvas");
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  return canvas.getContext("2d", { willReadFrequently: true, alpha: false });
}

export class Patcher {
  constructor(video) {
    Object.assign(this, { video, sent: null, wholeAt: 0, movedAt: 0 });
  }

  /** The server has missed something, so the next frame is sent whole. */
  startAgain() {
    this.sent = null;
  }

  /** The cells that differ from what the server has, as [left, top, right, bottom], or null. One alone is noise. */
  changed({ data, width, height }) {
    const old = this.sent.data;
    let [left, top, right, bottom, count] = [width, height, 0, 0, 0];
    for (let i = 0; i < data.length; i += 4) {
      if (Math.max(Math.abs(data[i] - old[i]), Math.abs(data[i + 1] - old[i + 1]), Math.abs(data[i + 2] - old[i + 2])) < LEVELS) continue;
      const x = (i / 4) % width;
      const y = (i / 4 - x) / width;
      left = Math.min(left, x);
      right = Math.max(right, x + 1);
      top = Math.min(top, y);
      bottom = y + 1;
      count++;
    }
    return count > 1 ? [Math.max(0, left - MARGIN), Math.max(0, top - MARGIN), Math.min(width, right + MARGIN), Math.min(height, bottom + MARGIN)] : null;
  }

  /** These cells of the frame as a JPEG in base64. `toBlob` would wait for idle time, which a busy page may not have. */
  encode([left, top, right, bottom]) {
    const { width, height } = this.frame.canvas;
    const [x, y] = [left * CELL, top * CELL];
    this.cut = context(Math.min(right * CELL, width) - x, Math.min(bottom * CELL, height) - y, this.cut);
    this.cut.drawImage(this.frame.canvas, -x, -y);
    return this.cut.canvas.toDataURL("image/jpeg", QUALITY).split(",")[1];
  }

  /** The patch for the frame that the video shows at `t` seconds, or null. Its size swaps when the phone is turned. */
  next(t) {
    const { videoWidth, videoHeight } = this.video;
    const scale = Math.min(1, LONGEST_SIDE / Math.max(videoWidth, videoHeight));
    const [width, height] = [videoWidth, videoHeight].map((side) => Math.round(side * scale));
    const [columns, rows] = [width, height].map((side) => Math.ceil(side / CELL));
    // Drawing from the video converts its colours, which is the dearest step, so it is done only once.
    this.frame = context(width, height, this.frame);
    this.frame.imageSmoothingEnabled = scale < 1;
    this.frame.drawImage(this.video, 0, 0, width, height);
    this.small = context(columns, rows, this.small);
    this.small.drawImage(this.frame.canvas, 0, 0, columns, rows);
    const cells = this.small.getImageData(0, 0, columns, rows);
    const isAnother = !this.sent || this.size !== `${width} ${height}`;
    const box = isAnother ? null : this.changed(cells);
    if (box) {
      const [left, top, right, bottom] = box;
      for (let row = top; row < bottom; row++) this.sent.data.set(cells.data.subarray(4 * (row * columns + left), 4 * (row * columns + right)), 4 * (row * columns + left));
      this.movedAt = t;
      return { t, at: [left * CELL, top * CELL], jpeg: this.encode(box) };
    }
    if (!isAnother && t - this.movedAt < SETTLED) return null;
    // The board is read once the hands have gone, so that frame is whole.
    if (!isAnother && this.wholeAt > this.movedAt && t - this.wholeAt < REFRESH) return { t };
    Object.assign(this, { sent: cells, size: `${width} ${height}`, wholeAt: t });
    return { t, jpeg: this.encode([0, 0, columns, rows]) };
  }
}
