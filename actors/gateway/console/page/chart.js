// A result as a chart. The first column is the x axis: times and numbers give lines, and anything else bars.
// Each further column of numbers is a series; so is each value of a second column of text, before one of numbers.
import { byId, count, element, note, shape } from './dom.js';

const MOST_SERIES = 8;
const MOST_BARS = 60;
const MOST_POINTS = 20_000;
const MARGIN = { left: 62, right: 44, top: 14, bottom: 34 };
const LABEL_WIDTH = 110;

const box = byId('chart');
let result;

// A time is placed as it is written, whatever its zone.
const timeOf = text => Date.parse(`${text.replace(' ', 'T')}${text.length > 10 ? 'Z' : ''}`);

// Gives `places` on the x axis, each with its label and a value's text for every one of the `names`.
function arrange({ columns, rows }) {
  const numbers = columns.flatMap((column, i) => i && column.kind === 'number' ? [i] : []).slice(0, MOST_SERIES);
  const isSplit = numbers.length === 1 && numbers[0] > 1 && columns[1].kind === 'text';
  const names =
    isSplit ? [...new Set(rows.map(row => row[1]))].slice(0, MOST_SERIES) : numbers.map(i => columns[i].name);
  const byLabel = new Map();
  rows.forEach((row, at) => {
    const key = isSplit ? row[0] : at;
    if (!byLabel.has(key))
      byLabel.set(key, { label: row[0] ?? 'NULL', values: isSplit ? [] : numbers.map(i => row[i]) });
    if (isSplit && names.includes(row[1])) byLabel.get(key).values[names.indexOf(row[1])] = row[numbers[0]];
  });
  const { kind } = columns[0];
  const hasBars = kind !== 'number' && kind !== 'time';
  const all = [...byLabel.values()];
  const places = all.slice(0, hasBars ? MOST_BARS : MOST_POINTS)
    .map((place, at) => ({ ...place, x: hasBars ? at : kind === 'time' ? timeOf(place.label) : Number(place.label) }))
    .filter(place => Number.isFinite(place.x)).sort((a, b) => a.x - b.x);
  return { names, places, hasBars, leftOut: all.length - places.length };
}

const valueOf = (place, series) => Number(place.values[series] ?? NaN);

// Round numbers that cover zero and all the values.
function ticksFor({ names, places }) {
  const values = places.flatMap(place => names.map((_, i) => valueOf(place, i))).filter(Number.isFinite);
  const low = values.reduce((a, b) => Math.min(a, b), 0);
  const high = values.reduce((a, b) => Math.max(a, b), 0) || Number(!low);
  const rough = high / 5 - low / 5;
  const step = [1, 2, 2.5, 5, 10].map(m => m * 10 ** Math.floor(Math.log10(rough))).find(each => each >= rough);
  const first = Math.floor(low / step);
  return Array.from({ length: Math.ceil(high / step) - first + 1 }, (_, i) => (first + i) * step);
}

function line(places, series, { x, y }, isFilled) {
  const points = places.filter(place => Number.isFinite(valueOf(place, series)));
  if (!points.length) return [];
  const path =
    `M${points.map(place => `${x(place.x).toFixed(1)} ${y(valueOf(place, series)).toFixed(1)}`).join('L')}h0`;
  const area = shape('path', { class: 'area', d: `${path}V${y(0)}H${x(points[0].x)}Z` });
  return [...isFilled ? [area] : [], shape('path', { class: 'line', d: path })];
}

function bars(places, series, { x, y }, seriesCount) {
  const width = Math.min((x(1) - x(0)) * 0.72 / seriesCount, 64);
  return places.filter(place => Number.isFinite(valueOf(place, series))).map(place => {
    const top = y(valueOf(place, series));
    return shape('rect', { x: x(place.x) + (series - seriesCount / 2) * width, y: Math.min(top, y(0)), rx: 2,
      width: width * 0.94, height: Math.abs(top - y(0)) });
  });
}

function axisLabels({ places, hasBars }, { x }, height) {
  const room = hasBars ? Math.max(x(1) - x(0), 64) : LABEL_WIDTH * (places[0].label.length > 12 ? 1.5 : 1);
  const most = Math.floor(room / 7);
  let free = 0;
  return places.flatMap(({ x: at, label }) => {
    if (x(at) < free - 0.5 || x(at) + 3.5 * Math.min(label.length, most) > box.clientWidth) return [];
    free = x(at) + room;
    const text = label.length > most ? `${label.slice(0, most - 1)}…` : label;
    return shape('text', { x: x(at), y: height - 12, 'text-anchor': 'middle' }, text);
  });
}

const key = (name, series) => element(`span.key.series-${series}`, {}, name ?? 'NULL');

function addTooltip(picture, { names, places }, { x }, height) {
  const rule = shape('line', { class: 'rule', y1: MARGIN.top, y2: height - MARGIN.bottom, visibility: 'hidden' });
  const tip = element('div.tip', { hidden: true });
  picture.append(rule);
  picture.onpointermove = ({ offsetX }) => {
    const near = places.reduce((a, b) => Math.abs(x(b.x) - offsetX) < Math.abs(x(a.x) - offsetX) ? b : a);
    Object.entries({ x1: x(near.x), x2: x(near.x), visibility: 'visible' }).forEach(pair => rule.setAttribute(...pair));
    tip.replaceChildren(element('b', {}, near.label),
      ...names.map((name, i) => element('div', {}, key(name, i), near.values[i] ?? '')));
    tip.hidden = false;
    tip.style.left = `${x(near.x) + (offsetX > box.clientWidth / 2 ? -tip.offsetWidth - 12 : 12)}px`;
  };
  picture.onpointerleave = () => {
    tip.hidden = true;
    rule.setAttribute('visibility', 'hidden');
  };
  box.append(tip);
}

function draw() {
  if (box.hidden) return;
  const data = result?.columns && arrange(result);
  if (!data?.names.length || !data.places.length) {
    box.replaceChildren(note('A chart needs rows with a time, number or name first, and then at least one number.'));
    return;
  }
  const { names, places, hasBars, leftOut } = data;
  const legend =
    element('div.legend', {}, ...names.map(key), leftOut ? `${count(leftOut)} more rows are not drawn` : '');
  box.replaceChildren(legend);
  const width = box.clientWidth, height = Math.max(120, box.clientHeight - legend.offsetHeight);
  const ticks = ticksFor(data);
  const scale = (from, to, start, end) => value =>
    start + (end - start) * (to > from ? (value - from) / (to - from) : 0.5);
  const scales = {
    x: scale(places[0].x - hasBars / 2, places.at(-1).x + hasBars / 2, MARGIN.left, width - MARGIN.right),
    y: scale(ticks[0], ticks.at(-1), height - MARGIN.bottom, MARGIN.top),
  };
  const picture = shape('svg', { width, height, role: 'img', 'aria-label': names.join(', ') },
    ...ticks.flatMap(tick => [
      shape('line', { x1: MARGIN.left, x2: width - MARGIN.right, y1: scales.y(tick), y2: scales.y(tick) }),
      shape('text', { x: MARGIN.left - 10, y: scales.y(tick) + 4, 'text-anchor': 'end' }, count(tick))]),
    ...axisLabels(data, scales, height),
    ...names.map((_, i) => shape('g', { class: `series-${i}` },
      ...hasBars ? bars(places, i, scales, names.length) : line(places, i, scales, names.length <= 3))));
  box.append(picture);
  addTooltip(picture, data, scales, height);
}

export function showChart(shown) {
  result = shown;
  draw();
}

new ResizeObserver(draw).observe(box);
