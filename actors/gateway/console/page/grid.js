// A result as a table. Only the rows in view are in the page, so a long result costs no more than a short one.
import { byId, element } from './dom.js';

const ROW_HEIGHT = 28;
const SPARE_ROWS = 20;
const LONGEST_SHOWN = 400;
const WIDEST_COLUMN = 70;

const grid = byId('grid');
let drawRows = () => {};

function showValue(column, value) {
  byId('value').querySelector('h2').textContent = column.name;
  byId('value').querySelector('pre').textContent = value;
  byId('value').showModal();
}

function cell(column, value) {
  if (value === null) return element(`td.null.${column.kind}-cell`, {}, 'NULL');
  return element(`td.${column.kind}-cell`, { ondblclick: () => showValue(column, value) },
    value.slice(0, LONGEST_SHOWN).replace(/\r?\n|\r/g, '↵'));
}

function heading(column, sample) {
  const longest =
    Math.max(column.name.length, Math.min(column.type.length, 24) * 0.9, ...sample.map(v => v?.length ?? 4));
  const made = element(`th.${column.kind}-cell`, { title: `${column.name}\n${column.type}` }, column.name,
    element('small', {}, column.type));
  made.style.width = `${Math.min(longest, WIDEST_COLUMN) + 5}ch`;
  return made;
}

function spacer(rows) {
  const made = element('tr');
  made.style.height = `${rows * ROW_HEIGHT}px`;
  return made;
}

export function showInstead(content) {
  drawRows = () => {};
  grid.replaceChildren(content);
}

export function showGrid({ columns, rows }) {
  const sample = [...rows.slice(0, 200), ...rows.slice(-20)];
  const body = element('tbody');
  const headings = columns.map((column, i) => heading(column, sample.map(row => row[i])));
  const head = element('thead', {}, element('tr', {}, element('th.place'), ...headings, element('th')));
  grid.replaceChildren(element('table', {}, head, body));
  grid.scrollTo(0, 0);
  let first = -1;
  drawRows = () => {
    const wanted = Math.max(0, Math.floor(grid.scrollTop / ROW_HEIGHT / SPARE_ROWS) - 1) * SPARE_ROWS;
    if (wanted === first) return;
    first = wanted;
    const shown = rows.slice(first, first + Math.ceil(screen.height / ROW_HEIGHT) + 3 * SPARE_ROWS);
    const lines = shown.map((row, at) => element('tr', {}, element('td.place', {}, String(first + at + 1)),
      ...columns.map((column, i) => cell(column, row[i])), element('td')));
    body.replaceChildren(spacer(first), ...lines, spacer(rows.length - first - shown.length));
  };
  drawRows();
}

export function asCsv({ columns, rows }) {
  const field = value => value === null ? '\\N' : `"${value.replaceAll('"', '""')}"`;
  return [columns.map(column => column.name), ...rows].map(row => `${row.map(field).join(',')}\n`).join('');
}

grid.addEventListener('scroll', () => drawRows());
