"use strict";
// Draws each .zoom element from its data- attributes, which zoom.py writes.
for (const box of document.querySelectorAll(".zoom")) {
  const data = box.dataset, canvas = box.querySelector("canvas"), pen = canvas.getContext("2d");
  const [from, to] = box.querySelectorAll("input"), readout = box.querySelector("output");
  const decode = (text) => {
    const words = new DataView(Uint8Array.from(atob(text), (c) => c.charCodeAt(0)).buffer);
    return Float64Array.from({ length: words.byteLength / 2 },
      (_, i) => Math.sinh(words.getInt16(2 * i, true) / data.steps));
  };
  const high = decode(data.high), low = data.low ? decode(data.low) : high;
  const start = +data.start, width = +data.width, threshold = +data.threshold, bins = high.length;
  const signed = data.statistic === "t", CERTAIN = 0.999e9, LEFT = 64, RIGHT = 16, TOP = 8, FOOT = 24;
  const number = (value) => value.toLocaleString("en-US", { maximumSignificantDigits: 3 });
  const whole = (value) => value.toLocaleString("en-US");
  let first = 0, last = bins, dragged = null;

  const span = () => canvas.clientWidth - LEFT - RIGHT;
  const xOf = (bin) => LEFT + (bin - first) / (last - first) * span();
  const binAt = (x) => first + Math.min(Math.max((x - LEFT) / span(), 0), 1) * (last - first);
  const roundStep = (least) => {
    const power = 10 ** Math.floor(Math.log10(least));
    return power * [1, 2, 5, 10].find((factor) => factor * power >= least);
  };

  function strongest(a, b) {
    let best = a, value = 0;
    for (let bin = a; bin < b; bin++) {
      const own = high[bin] >= -low[bin] ? high[bin] : low[bin];
      if (Math.abs(own) > Math.abs(value)) [best, value] = [bin, own];
    }
    const at = start + best * width;
    const place = width > 1 ? `s ${whole(at)} to ${whole(at + width - 1)}` : ` ${whole(at)}`;
    const size = Math.abs(value) < CERTAIN ? number(value) : value < 0 ? "-1e9" : "1e9";
    return `${data.statistic} = ${size} at ${data.unit}${place}`;
  }

  function draw() {
    const scale = window.devicePixelRatio || 1, height = canvas.clientHeight - TOP - FOOT;
    canvas.width = canvas.clientWidth * scale;
    canvas.height = canvas.clientHeight * scale;
    pen.scale(scale, scale);
    let top = threshold;
    for (let bin = first; bin < last; bin++) {
      for (const size of [high[bin], -low[bin]]) if (size > top && size < CERTAIN) top = size;
    }
    top *= 1.15;
    const bottom = signed ? -top : 0;
    const yOf = (t) => TOP + (top - Math.min(Math.max(t, bottom), top)) / (top - bottom) * height;
    const rule = (t, colour) => { pen.fillStyle = colour; pen.fillRect(LEFT, yOf(t), span(), 1); };
    const label = (text, x, y, align) => {
      Object.assign(pen, { fillStyle: "#5b6670", font: "11px sans-serif", textAlign: align });
      pen.fillText(text, x, y);
    };
    const rise = roundStep((top - bottom) / 7);
    for (let k = Math.ceil(bottom / rise); k * rise <= top; k++) {
      rule(k * rise, "#dde1e5");
      label(number(k * rise + 0), LEFT - 6, yOf(k * rise) + 4, "right");
    }
    const run = roundStep(Math.max((last - first) * width * 100 / span(), 1));
    for (let at = Math.ceil((start + first * width) / run) * run; at < start + last * width; at += run) {
      label(whole(at), xOf((at + 0.5 - start) / width), TOP + height + 16, "center");
    }
    const step = Math.max(Math.floor((last - first) / span()), 1);
    for (let bin = first; bin < last; bin += step) {
      const end = Math.min(bin + step, last), across = xOf(end) - xOf(bin);
      const most = Math.max(0, ...high.subarray(bin, end)), least = Math.min(0, ...low.subarray(bin, end));
      const bar = (a, b, colour) => {
        pen.fillStyle = colour;
        pen.fillRect(xOf(bin), yOf(b), across > 5 ? across - 1 : Math.max(across, 1.5), yOf(a) - yOf(b));
      };
      bar(least, most, "#33587a");
      if (most > threshold) bar(threshold, most, "#b3261e");
      if (least < -threshold) bar(least, -threshold, "#b3261e");
    }
    for (const level of signed ? [threshold, -threshold] : [threshold]) rule(level, "#1d2329");
    from.value = start + first * width;
    to.value = start + last * width;
    readout.textContent = `Peak in view: ${strongest(first, last)}`;
  }

  function show(a, b) {
    const size = Math.min(Math.max(Math.ceil(b) - Math.floor(a), 4), bins);
    if (Number.isFinite(size)) {
      first = Math.min(Math.max(Math.floor(a), 0), bins - size);
      last = first + size;
    }
    draw();
  }
  const zoom = (factor, at) => show(at - (at - first) * factor, at + (last - at) * factor);
  const pan = (share) => show(...[first, last].map((bin) => bin + Math.round((last - first) * share)));
  const actions = {
    in: () => zoom(0.5, (first + last) / 2), out: () => zoom(2, (first + last) / 2),
    left: () => pan(-0.5), right: () => pan(0.5), all: () => show(0, bins),
  };
  for (const button of box.querySelectorAll("button")) button.onclick = actions[button.name];
  from.onchange = to.onchange = () => show((from.value - start) / width, (to.value - start) / width);
  canvas.ondblclick = actions.all;
  canvas.onpointerdown = (event) => { dragged = event.offsetX; canvas.setPointerCapture(event.pointerId); };
  canvas.onpointermove = (event) => {
    if (dragged === null) {
      const a = Math.min(Math.floor(binAt(event.offsetX - 2)), last - 1);
      const b = Math.max(Math.ceil(binAt(event.offsetX + 2)), a + 1);
      readout.textContent = strongest(a, b);
    } else {
      draw();
      pen.fillStyle = "#33587a33";
      pen.fillRect(dragged, 0, event.offsetX - dragged, canvas.clientHeight);
    }
  };
  canvas.onpointerup = (event) => {
    const ends = [dragged ?? event.offsetX, event.offsetX].sort((a, b) => a - b);
    dragged = null;
    if (ends[1] - ends[0] > 3) show(...ends.map(binAt));
  };
  canvas.onpointerleave = draw;
  box.hidden = false;
  new ResizeObserver(draw).observe(canvas);
  draw();
}
