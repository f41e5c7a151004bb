// The map of a survey report. Names reach the page only as text: through textContent, Option and fillText.
"use strict";

const byId = (id) => document.getElementById(id);
const { sheets, classes, colours } = JSON.parse(byId("survey").textContent);
const canvas = byId("map");
const context = canvas.getContext("2d");
const view = { x: 0, y: 0, zoom: 1 }; // the map's point at the middle, and screen pixels to a unit of the map
const pointers = new Map();
let sheet = null;

function pathOf(rings) {
  const path = new Path2D();
  for (const ring of rings) {
    path.moveTo(ring[0], ring[1]);
    for (let i = 2; i < ring.length; i += 2) path.lineTo(ring[i], ring[i + 1]);
    path.lineTo(ring[0], ring[1]); // closePath takes longer with every ring that the path already has
  }
  return path;
}

function show(number) {
  const isSameSite = sheet?.site === sheets[number].site;
  sheet = sheets[number];
  byId("sheets").value = number;
  sheet.vehiclePaths ??= sheet.vehicles.map(pathOf);
  sheet.zonePath ??= pathOf(sheet.zones.flatMap((zone) => zone.rings));
  for (const mosaic of sheet.mosaics) mosaic.image ??= Object.assign(new Image(), { onload: draw, src: mosaic.source });
  const entries = classes.map((name, label) => {
    const entry = document.createElement("span");
    entry.textContent = `${sheet.vehicles[label].length} ${name}`;
    entry.style.borderColor = colours[label];
    return entry;
  });
  byId("legend").replaceChildren(...entries);
  if (isSameSite) draw();
  else fitAll();
}

function fitAll() {
  const boxes = (sheet.mosaics.length ? sheet.mosaics : sheet.zones).map((part) => part.bounds);
  const extreme = (side, pick) => boxes.reduce((most, box) => pick(most, box[side]), boxes[0][side]);
  fit(boxes.length ? [0, 1, 2, 3].map((side) => extreme(side, side < 2 ? Math.min : Math.max)) : [-50, -50, 50, 50]);
}

function fit([left, top, right, bottom]) {
  view.x = (left + right) / 2;
  view.y = (top + bottom) / 2;
  view.zoom = 0.95 * Math.min(canvas.clientWidth / (right - left), canvas.clientHeight / (bottom - top));
  draw();
}

// The point that is x and y screen pixels from the middle stays where it is.
function zoomBy(factor, x = 0, y = 0) {
  const zoom = Math.min(Math.max(view.zoom * factor, 1e-4), 500);
  view.x += x / view.zoom - x / zoom;
  view.y += y / view.zoom - y / zoom;
  view.zoom = zoom;
  draw();
}

function draw() {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  context.scale(devicePixelRatio, devicePixelRatio);
  context.save();
  context.translate(width / 2, height / 2);
  context.scale(view.zoom, view.zoom);
  context.translate(-view.x, -view.y);
  for (const { image, bounds: [left, top, right, bottom] } of sheet.mosaics) {
    if (image.complete) context.drawImage(image, left, top, right - left, bottom - top);
  }
  context.lineWidth = 1.5 / view.zoom;
  context.strokeStyle = "yellow";
  context.stroke(sheet.zonePath);
  for (const [label, path] of byId("outlines").checked ? sheet.vehiclePaths.entries() : []) {
    context.strokeStyle = colours[label];
    context.stroke(path);
  }
  context.restore();
  drawLettering(width, height);
}

function drawLettering(width, height) {
  Object.assign(context, { font: "bold 13px sans-serif", fillStyle: "white", shadowColor: "black", shadowBlur: 3 });
  for (const { name, bounds: [left, top, right] } of sheet.zones) {
    const [x, y] = [width / 2 + (left - view.x) * view.zoom, height / 2 + (top - view.y) * view.zoom];
    if ((right - left) * view.zoom > 60) context.fillText(name, x + 4, y + 15);
  }
  if (!sheet.inMetres) return;
  const metres = 10 ** Math.floor(Math.log10(200 / view.zoom));
  context.fillRect(12, height - 14, metres * view.zoom, 3);
  context.fillText(`${metres.toLocaleString()} m`, 12, height - 20);
}

function fromMiddle(event) {
  return [event.offsetX - canvas.clientWidth / 2, event.offsetY - canvas.clientHeight / 2];
}

canvas.onpointerdown = (event) => {
  pointers.set(event.pointerId, fromMiddle(event));
  canvas.setPointerCapture(event.pointerId);
};
canvas.onpointerup = canvas.onpointercancel = (event) => pointers.delete(event.pointerId);
canvas.onpointermove = (event) => {
  const [before, now] = [pointers.get(event.pointerId), fromMiddle(event)];
  if (!before) return;
  pointers.set(event.pointerId, now);
  const otherFinger = [...pointers.values()].find((point) => point !== now);
  if (otherFinger) {
    const spread = ([x, y]) => Math.hypot(x - otherFinger[0], y - otherFinger[1]) || 1;
    return zoomBy(spread(now) / spread(before), ...otherFinger);
  }
  view.x -= (now[0] - before[0]) / view.zoom;
  view.y -= (now[1] - before[1]) / view.zoom;
  draw();
};
canvas.onwheel = (event) => {
  event.preventDefault();
  zoomBy(2 ** (-event.deltaY / (event.deltaMode ? 8 : 300)), ...fromMiddle(event));
};
byId("zoom-in").onclick = () => zoomBy(2);
byId("zoom-out").onclick = () => zoomBy(1 / 2);
byId("fit").onclick = fitAll;
byId("outlines").onchange = window.onresize = draw;
byId("sheets").onchange = (event) => show(Number(event.target.value));

// A row of the table leads to its zone and date on the map.
byId("counts").onclick = byId("counts").onkeyup = (event) => {
  const { visit, zone: name } = event.target.closest("tr")?.dataset ?? {};
  const zoneOf = (candidate) => candidate.zones.find((zone) => zone.name === name);
  const number = sheets.findIndex((candidate) => candidate.visit === visit && (!name || zoneOf(candidate)));
  if (number < 0 || (event.key && event.key !== "Enter")) return;
  show(number);
  if (name) fit(zoneOf(sheet).bounds);
  canvas.scrollIntoView({ block: "nearest" });
};

byId("sheets").append(...sheets.map(({ title }, number) => new Option(title, number)));
show(0);
