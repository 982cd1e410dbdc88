"use strict";
// The timeline. A frame costs as much as its pixels, however many steps there are: only the rows in view
// are drawn, and a crowded row shows for each pixel the share of work and of waiting, from running totals.

const AXIS = 22, ROW = 18, CORE_GAP = 8, GUTTER = 156, MIN_TICKS = 20;
const UNITS = { S: "accesses", V: "elements", M: "operations" };

function timeText(us, step = us / 1000) {
  const [scale, unit] = us >= 1e6 ? [1e6, "s"] : us >= 1e4 ? [1e3, "ms"] : us >= 1 || !us ? [1, "µs"] : [1e-3, "ns"];
  const digits = Math.min(9, Math.max(0, Math.ceil(-Math.log10(step / scale) - 1e-9)));
  return `${Number((us / scale).toFixed(digits))} ${unit}`;
}

async function inflate(base64) {
  const text = atob(base64), bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Uint32Array(await new Response(stream).arrayBuffer());
}

// The slices of one pipe. Times are in ticks.
class Track {
  constructor({ core, pipe, count }, words, labels) {
    Object.assign(this, { core, pipe, count, labels });
    [this.start, this.length, this.label, this.amount, this.loss, this.block] =
      [0, 1, 2, 3, 4, 5].map((column) => words.subarray(column * count, (column + 1) * count));
    this.worked = new Uint32Array(count + 1);
    this.waited = new Uint32Array(count + 1);
    for (let i = 0, end = 0; i < count; i++) {
      const length = this.length[i], waits = labels[this.label[i]].waits;
      this.start[i] += end; // it held the gap before the slice
      end = this.start[i] + length;
      this.worked[i + 1] = this.worked[i] + (waits ? 0 : length);
      this.waited[i + 1] = this.waited[i] + (waits ? length : 0);
    }
  }

  // The first slice that ends after this time.
  find(time, low = 0, high = this.count) {
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (this.start[middle] + this.length[middle] > time) high = middle;
      else low = middle + 1;
    }
    return low;
  }

  // One of the running totals at a time within or before slice i.
  total(totals, i, time) {
    if (i === this.count) return totals[i];
    return totals[i] + Math.min(totals[i + 1] - totals[i], Math.max(0, time - this.start[i]));
  }
}

class Timeline {
  static async open(card, onPick) {
    const data = JSON.parse(card.querySelector("script").textContent);
    return new Timeline(card, data, await inflate(data.packed), onPick);
  }

  constructor(card, data, words, onPick) {
    Object.assign(this, { card, data, onPick });
    this.viewport = card.querySelector(".viewport");
    this.canvas = card.querySelector("canvas");
    this.tooltip = document.getElementById("tooltip");
    let offset = 0, y = AXIS - CORE_GAP / 2;
    this.tracks = data.tracks.map((described, index) => {
      const track = new Track(described, words.subarray(offset), data.labels);
      offset += 6 * track.count;
      track.leads = track.core !== data.tracks[index - 1]?.core;
      track.y = y += track.leads ? CORE_GAP : 0;
      y += ROW;
      return track;
    });
    card.querySelector(".extent").style.height = `${y + CORE_GAP}px`;
    this.viewport.style.maxHeight = `${y + CORE_GAP}px`;
    this.whole = Math.max(data.spanUs / data.tickUs, MIN_TICKS);
    this.from = 0;
    this.span = this.whole;
    this.listen();
    this.draw();
  }

  get scale() { return (this.viewport.clientWidth - GUTTER) / this.span; } // pixels a tick

  show(from, span) {
    this.span = span;
    this.from = Math.min(Math.max(from, 0), this.whole - span);
    this.redraw();
  }

  zoom(factor, x = (this.viewport.clientWidth + GUTTER) / 2) {
    const ticks = Math.max(x - GUTTER, 0) / this.scale;
    const span = Math.min(Math.max(this.span * factor, MIN_TICKS), this.whole);
    this.show(this.from + ticks * (1 - span / this.span), span);
  }

  redraw() {
    this.tooltip.hidden = true;
    this.frame ||= requestAnimationFrame(() => {
      this.frame = 0;
      this.draw();
    });
  }

  listen() {
    const { canvas, viewport } = this;
    let drag = null, pointer;
    new ResizeObserver(() => this.redraw()).observe(viewport);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.redraw());
    viewport.addEventListener("scroll", () => this.redraw());
    for (const button of this.card.querySelectorAll("button"))
      button.addEventListener("click", () => this.zoom(Number(button.dataset.zoom)));
    canvas.addEventListener("wheel", (event) => {
      const lines = event.deltaMode ? 30 : 1, sideways = event.deltaX || (event.shiftKey ? event.deltaY : 0);
      if (event.ctrlKey || event.metaKey) this.zoom(Math.exp((event.deltaY * lines) / 250), event.offsetX);
      else if (event.shiftKey || Math.abs(sideways) > Math.abs(event.deltaY))
        this.show(this.from + (sideways * lines) / this.scale, this.span);
      else return;
      event.preventDefault();
    }, { passive: false });
    viewport.addEventListener("keydown", (event) => {
      if (event.ctrlKey || event.metaKey || event.altKey) return;
      const factor = { w: 0.7, "+": 0.7, s: 1 / 0.7, "-": 1 / 0.7, 0: Infinity }[event.key];
      const side = { a: -1, ArrowLeft: -1, d: 1, ArrowRight: 1 }[event.key];
      if (factor) this.zoom(factor, pointer);
      if (side) this.show(this.from + (side * this.span) / 8, this.span);
    });
    canvas.addEventListener("pointerdown", (event) => {
      if (event.button) return;
      drag = { x: event.clientX, y: event.clientY, from: this.from, top: viewport.scrollTop, moved: false };
      canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener("pointermove", (event) => {
      pointer = event.offsetX;
      if (!drag) return this.describe(event);
      drag.moved ||= Math.hypot(event.clientX - drag.x, event.clientY - drag.y) > 3;
      viewport.scrollTop = drag.top + drag.y - event.clientY;
      this.show(drag.from + (drag.x - event.clientX) / this.scale, this.span);
    });
    canvas.addEventListener("pointerup", (event) => {
      const anchor = drag && !drag.moved && this.pick(event)?.label.anchor;
      drag = null;
      if (anchor) this.onPick(anchor);
    });
    canvas.addEventListener("pointercancel", () => (drag = null));
    canvas.addEventListener("pointerleave", () => {
      pointer = undefined;
      this.tooltip.hidden = true;
    });
  }

  pick({ offsetX, offsetY }) {
    const y = offsetY + this.viewport.scrollTop, time = this.from + (offsetX - GUTTER) / this.scale;
    const track = this.tracks.find((track) => y >= track.y && y < track.y + ROW);
    if (!track || offsetX < GUTTER || offsetY < AXIS) return null;
    const i = track.find(time);
    if (i === track.count || track.start[i] > time + 2 / this.scale) return null;
    return { track, i, label: track.labels[track.label[i]] };
  }

  describe(event) {
    const picked = this.pick(event), { tooltip, data } = this;
    tooltip.hidden = !picked;
    if (!picked) return;
    const { track, i, label } = picked, time = (ticks) => timeText(ticks * data.tickUs, data.tickUs);
    const lines = [
      `${label.waits ? "Waiting in " : ""}${label.name}${data.merged > 1 ? " and its neighbours" : ""}`,
      `${time(track.length[i])} from ${time(track.start[i])}`,
      `${track.pipe} of ${data.cores[track.core]}, block ${track.block[i]}`,
      track.amount[i] && `${track.amount[i].toLocaleString("en")} ${UNITS[track.pipe] ?? "bytes"}`,
      track.loss[i] && `${time(track.loss[i])} lost to ${track.pipe === "V" ? "bank conflicts" : "short bursts"}`,
      label.place && `${label.place}  ${label.text}`,
    ];
    tooltip.replaceChildren(
      ...lines.filter(Boolean).map((textContent) => Object.assign(document.createElement("div"), { textContent })),
    );
    tooltip.style.left = "0";
    tooltip.style.left = `${Math.max(0, Math.min(event.clientX + 14, innerWidth - tooltip.offsetWidth - 20))}px`;
    tooltip.style.top = `${Math.min(event.clientY + 16, innerHeight - tooltip.offsetHeight - 4)}px`;
  }

  draw() {
    const { canvas, viewport, data } = this, { clientWidth: width, clientHeight: height, scrollTop } = viewport;
    if (width <= GUTTER) return; // as when another launch is shown
    const style = getComputedStyle(canvas), pen = canvas.getContext("2d");
    this.colour = (name) => style.getPropertyValue(`--${name}`);
    canvas.width = Math.round(width * devicePixelRatio);
    canvas.height = Math.round(height * devicePixelRatio);
    Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = `11px ${style.fontFamily}`;
    pen.textBaseline = "middle";
    this.drawAxis(pen, width, height);
    pen.beginPath();
    pen.rect(0, AXIS, width, height);
    pen.clip();
    for (const track of this.tracks) {
      const y = track.y - scrollTop;
      if (y + ROW < AXIS || y > height) continue;
      if (track.leads) {
        pen.fillStyle = this.colour("rule");
        pen.fillRect(0, y - CORE_GAP / 2, width, 1);
        pen.fillStyle = this.colour("ink");
        pen.fillText(data.cores[track.core], 0, y + ROW / 2);
      }
      pen.fillStyle = this.colour(track.pipe);
      pen.fillText(track.pipe, GUTTER - 44, y + ROW / 2);
      const first = track.find(this.from), last = Math.min(track.find(this.from + this.span) + 1, track.count);
      if (last - first < (width - GUTTER) / 3) this.drawSlices(pen, track, y, width, first, last);
      else this.drawShares(pen, track, y, width, first, last);
    }
    this.card.querySelector("output").textContent = `${timeText(this.span * data.tickUs)} in view`;
  }

  drawAxis(pen, width, height) {
    const { tickUs } = this.data, rough = (100 / this.scale) * tickUs, power = 10 ** Math.floor(Math.log10(rough));
    const step = [1, 2, 5, 10].find((multiple) => multiple * power >= rough) * power;
    for (let n = Math.ceil((this.from * tickUs) / step); ; n++) {
      const x = Math.round(GUTTER + ((n * step) / tickUs - this.from) * this.scale);
      if (x >= width) break;
      pen.fillStyle = this.colour("rule");
      pen.fillRect(x, 4, 1, height);
      pen.fillStyle = this.colour("dim");
      const text = timeText(n * step, step);
      if (x + 5 + pen.measureText(text).width < width) pen.fillText(text, x + 5, AXIS / 2);
    }
  }

  drawSlices(pen, track, y, width, first, last) {
    const { scale, from } = this, work = this.colour(track.pipe), wait = this.colour("wait");
    for (let i = first; i < last; i++) {
      const label = track.labels[track.label[i]], start = GUTTER + (track.start[i] - from) * scale;
      const x = Math.max(start, GUTTER), full = Math.min(start + track.length[i] * scale, width) - x;
      const length = full > 4 ? full - 1 : Math.max(full, 0.5); // a seam sets neighbours apart
      pen.fillStyle = label.waits ? wait : work;
      if (label.waits) pen.fillRect(x, y + ROW / 2 - 2, length, 4);
      else pen.fillRect(x, y + 2, length, ROW - 4);
      if (label.waits || length < 24 || pen.measureText(label.name).width + 8 > length) continue;
      pen.fillStyle = "#fff";
      pen.fillText(label.name, x + 4, y + ROW / 2 + 0.5);
    }
  }

  // As one image, since a rectangle for each pixel would take several times as long.
  drawShares(pen, track, y, width, first, last) {
    const scale = this.scale, height = ROW - 4, columns = width - GUTTER;
    const image = new ImageData(columns, height), pixels = new Uint32Array(image.data.buffer);
    for (const [totals, colour, opacity] of [[track.waited, "wait", 128], [track.worked, track.pipe, 255]]) {
      const channels = this.colour(colour).match(/\w\w/g).map((hex) => parseInt(hex, 16));
      const [pixel] = new Uint32Array(Uint8Array.of(...channels, opacity).buffer);
      // Waiting hangs from the top, and work stands on the bottom.
      const [top, step] = totals === track.waited ? [0, columns] : [(height - 1) * columns, -columns];
      for (let x = 0, i = first, before = track.total(totals, i, this.from); x < columns; x++) {
        const time = this.from + (x + 1) / scale;
        i = track.find(time, i, last);
        const after = track.total(totals, i, time), bar = (after - before) * scale * height - 1e-3;
        for (let row = 0; row < bar; row++) pixels[top + row * step + x] = pixel;
        before = after;
      }
    }
    const strip = new OffscreenCanvas(columns, height);
    strip.getContext("2d").putImageData(image, 0, 0);
    pen.imageSmoothingEnabled = false;
    pen.drawImage(strip, GUTTER, y + 2);
  }
}
