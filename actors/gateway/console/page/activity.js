// The live page. While it is in view, it asks the system tables once a second.
import { byId, bytes, count, duration, element, note, shape } from './dom.js';
import { coloured } from './editor.js';
import { OWN_ID_PREFIX, act, ask, ownWork } from './server.js';
import { quoteString } from './sql.js';

const INTERVAL_MS = 1000;
const KEPT_READINGS = 60;

const page = byId('activity');

// Each panel has a `view`, the `sql` that it needs, and show(), which takes the rows. A refusal shows in its place.
function panel(title, sql, content, show) {
  const badge = element('span.badge');
  const remark = note('');
  const view = element('section.card', {}, element('h2', {}, title, badge), content, remark);
  return { view, sql, show: rows => {
    badge.textContent = rows.length || '';
    remark.textContent = rows.length ? '' : 'None at the moment.';
    content.hidden = !rows.length;
    show(rows);
  }, fail: error => {
    content.hidden = true;
    remark.textContent = error.message;
  } };
}

function progress(share) {
  if (share === null) return element('span.faint', {}, 'unknown');
  return element('span.share', {}, element('progress', { value: share }), `${Math.floor(share * 100)}%`);
}

function killButton(sql) {
  const button = element('button.danger', { onclick: async () => {
    button.disabled = true;
    await act(sql).catch(error => Object.assign(button, { title: error.message, textContent: 'Refused' }));
  } }, 'Kill');
  return button;
}

// A row, and so its button, stays in the page for as long as its key does, or a click could be lost.
function listPanel(title, sql, { key, kill, columns }) {
  const body = element('tbody');
  const headings = Object.keys(columns).map(name => element('th', {}, name));
  const table = element('table', {}, element('thead', {}, element('tr', {}, ...headings, element('th'))), body);
  let lines = new Map();
  const newLine = row => body.appendChild(element('tr', {}, ...headings.map(() => element('td')),
    element('td', {}, kill ? killButton(kill(row)) : '')));
  return panel(title, sql, table, rows => {
    const kept = new Map(rows.map(row => [key(row), lines.get(key(row)) ?? newLine(row)]));
    for (const [name, line] of lines) if (!kept.has(name)) line.remove();
    lines = kept;
    for (const row of rows)
      Object.values(columns).forEach((content, i) => lines.get(key(row)).cells[i].replaceChildren(content(row)));
  });
}

const code = sql => element('code', { title: sql }, coloured(sql.slice(0, 400).replace(/\s+/g, ' ')));

const queries =
  () => listPanel('Queries', `SELECT query_id, user, query, elapsed, read_rows, total_rows_approx AS total,
    memory_usage FROM system.processes
    WHERE NOT (user = currentUser() AND startsWith(query_id, '${OWN_ID_PREFIX}')) ORDER BY elapsed DESC`, {
  key: row => row.query_id,
  kill: row => `KILL QUERY WHERE query_id = ${quoteString(row.query_id)}`,
  columns: {
    Statement: row => code(row.query),
    User: row => row.user,
    Time: row => duration(row.elapsed),
    Read: row => `${count(row.read_rows)} rows`,
    Memory: row => bytes(row.memory_usage),
    Progress: row => progress(row.total && row.total >= row.read_rows ? row.read_rows / row.total : null),
  },
});

const mutations = () => listPanel('Mutations', `SELECT database, table, mutation_id, command, rows_changed, progress,
    estimated_seconds_left AS seconds FROM system.mutations WHERE NOT is_done`, {
  key: row => JSON.stringify([row.database, row.table, row.mutation_id]),
  kill: row => `KILL MUTATION WHERE database = ${quoteString(row.database)} AND table = ${quoteString(row.table)} ` +
    `AND mutation_id = ${quoteString(row.mutation_id)}`,
  columns: {
    Command: row => code(row.command),
    Table: row => `${row.database}.${row.table}`,
    Changed: row => `${count(row.rows_changed)} rows`,
    Left: row => row.seconds === null ? 'unknown' : duration(row.seconds),
    Progress: row => progress(row.progress),
  },
});

const merges =
  () => listPanel('Merges', `SELECT database, table, result_part_name AS part, num_parts, elapsed, progress,
    total_size_bytes_compressed AS size FROM system.merges WHERE NOT is_mutation`, {
  key: row => JSON.stringify([row.database, row.table, row.part]),
  columns: {
    Table: row => `${row.database}.${row.table}`,
    Into: row => row.part,
    From: row => `${row.num_parts} parts, ${bytes(row.size)}`,
    Time: row => duration(row.elapsed),
    Progress: row => progress(Math.min(row.progress, 1)),
  },
});

function actors() {
  const order = ['supervisor', 'gateway', 'parser', 'planner', 'executor', 'catalog', 'merger', 'mutator', 'consumer',
    'replicator', 'mover', 'logger', 'herald'];
  const content = element('div.actors');
  const sql = 'SELECT role, pid, state, query, memory, restarts FROM system.actors ORDER BY pid';
  return panel('Actors', sql, content, rows => content.replaceChildren(
    ...rows.toSorted((a, b) => order.indexOf(a.role) - order.indexOf(b.role)).map(actor => {
      const isBusy = actor.state === 'busy' && !actor.query.startsWith(OWN_ID_PREFIX);
      const title = `${isBusy ? `Busy ${actor.query}` : 'Idle'}\nDeaths in this role: ${actor.restarts}`;
      return element(isBusy ? 'div.actor.busy' : 'div.actor', { title }, element('b', {}, actor.role),
        element('span.detail', {}, `${actor.pid} · ${bytes(actor.memory)}`));
    })));
}

// `read` takes all the measures, and a function that gives a counter's growth in a second.
function tile(title, read, format) {
  const figure = element('b', {}, '–');
  const [area, line] = [shape('path', { class: 'area' }), shape('path', { class: 'line' })];
  const spark = shape('svg', { viewBox: '0 0 100 32', preserveAspectRatio: 'none' }, area, line);
  let readings = [];
  const view = element('div.card.tile.series-0', {}, element('span.faint', {}, title), figure, spark);
  return { view, show(...measures) {
    const reading = read(...measures);
    if (!Number.isFinite(reading)) return;
    readings = [...readings, Math.max(reading, 0)].slice(-KEPT_READINGS);
    figure.textContent = format(readings.at(-1));
    const step = 100 / Math.max(readings.length - 1, 1), top = Math.max(...readings, 1);
    const path = `M${readings.map((each, i) => `${i * step} ${30 - 27 * each / top}`).join('L')}H100`;
    line.setAttribute('d', path);
    area.setAttribute('d', `${path}V32H0Z`);
  } };
}

function tiles() {
  const whole = number => count(Math.round(number));
  const all = [
    tile('Queries a second', (_, rate) => rate('Query'), whole),
    tile('Rows read a second', (_, rate) => rate('SelectedRows'), whole),
    tile('Rows inserted a second', (_, rate) => rate('InsertedRows'), whole),
    tile('Failures a second', (_, rate) => rate('FailedQuery'), whole),
    tile('Memory in use', now => now.MemoryTracking, bytes),
  ];
  const view = element('div.tiles', {}, ...all.map(each => each.view));
  let before = {};
  const sql = `SELECT event AS measure, toFloat64(value) AS reading FROM system.events
    UNION ALL SELECT metric, toFloat64(value) FROM system.metrics WHERE metric = 'MemoryTracking'`;
  return { view, sql, fail: () => view.hidden = true, show(rows) {
    const now = { time: performance.now() / 1000 };
    for (const { measure, reading } of rows) now[measure] = reading - (ownWork[measure] ?? 0);
    for (const each of all) each.show(now, name => (now[name] - before[name]) / (now.time - before.time));
    before = now;
    view.hidden = false;
  } };
}

let panels = [];
let isPolling = false;

// One query at a time, so that the console knows how many of those counted were its own.
export async function pollActivity() {
  if (isPolling) return;
  isPolling = true;
  while (!page.hidden && !document.hidden) {
    for (const { sql, show, fail } of panels) await ask(sql).then(show, fail);
    await new Promise(resume => setTimeout(resume, INTERVAL_MS));
  }
  isPolling = false;
}

export function startActivity() {
  panels = [tiles(), queries(), mutations(), merges(), actors()];
  page.replaceChildren(...panels.map(each => each.view));
  pollActivity();
}

document.addEventListener('visibilitychange', pollActivity);
