// The lists beside the editor: databases with their tables and columns, and the statements that this user has run.
import { byId, bytes, count, element, note, recall, remember } from './dom.js';
import { append, coloured, insert } from './editor.js';
import { ask } from './server.js';
import { mayHoldPassword, quoteName, quoteString } from './sql.js';

const KEPT_STATEMENTS = 100;
const LONGEST_KEPT = 20_000;

let user = '';
let databases = new Map();
let history = [];
let preview;
const opened = new Set();

const matches = text => text.toLowerCase().includes(byId('filter').value.toLowerCase());
const entry = (name, detail) => [element('span.label', {}, name), element('span.detail', {}, detail)];

// Its content is made when it is first opened. It stays open when the list is drawn again.
function branch(kind, path, summary, makeContent, isForcedOpen = false) {
  const made = element(`details.${kind}`, { open: isForcedOpen || opened.has(path) }, summary);
  made.ontoggle = async () => {
    if (!isForcedOpen) opened[made.open ? 'add' : 'delete'](path);
    if (!made.open || made.children.length > 1) return;
    const content = made.appendChild(element('div'));
    try {
      for (const child of await makeContent()) content.append(child);
    } catch (error) {
      content.append(note(error.message));
    }
  };
  return made;
}

async function columnsOf({ database, name }) {
  const columns = await ask(`SELECT name, type FROM system.columns
    WHERE database = ${quoteString(database)} AND table = ${quoteString(name)} ORDER BY position`);
  return columns.map(column =>
    element('button.column', { title: column.type, onclick: () => insert(quoteName(column.name)) },
    ...entry(column.name, column.type)));
}

function tableBranch(table) {
  const name = `${quoteName(table.database)}.${quoteName(table.name)}`;
  const title = `${table.name}\n${table.engine}${table.total_bytes ? `, ${bytes(table.total_bytes)}` : ''}`;
  const look = element('button.look', { title: 'Show the first rows', onclick: event => {
    event.preventDefault();
    const sql = `SELECT * FROM ${name} LIMIT 100`;
    append(sql);
    preview(sql);
  } }, '▶');
  const detail = table.total_rows !== null ? count(table.total_rows) : /View|Dictionary/.exec(table.engine)?.[0] ?? '';
  return branch('table', name, element('summary', { title }, ...entry(table.name, detail), look),
    () => columnsOf(table));
}

function drawSchema() {
  const isFiltered = Boolean(byId('filter').value);
  byId('schema').replaceChildren(...[...databases].flatMap(([database, tables]) => {
    const shown = tables.filter(table => matches(table.name) || matches(database));
    if (isFiltered && !shown.length) return [];
    return branch('database', quoteName(database), element('summary', {}, ...entry(database, String(shown.length))),
      () => shown.map(tableBranch), isFiltered);
  }));
}

export async function loadSchema() {
  try {
    const [names, tables] = await Promise.all([
      ask(`SELECT name FROM system.databases WHERE lower(name) != 'information_schema'
        ORDER BY name = 'system', name`),
      ask('SELECT database, name, engine, total_rows, total_bytes FROM system.tables ORDER BY name')]);
    databases = new Map(names.map(({ name }) => [name, []]));
    for (const table of tables) databases.get(table.database)?.push(table);
    drawSchema();
  } catch (error) {
    byId('schema').replaceChildren(note(error.message));
  }
}

function drawHistory() {
  const shown = history.filter(({ sql }) => matches(sql)).map(({ sql, hasFailed, time }) =>
    element(hasFailed ? 'button.past.failed' : 'button.past', { onclick: () => append(sql) },
      element('code', {}, coloured(sql.slice(0, 300))), element('span.detail', {}, new Date(time).toLocaleString())));
  const forget = element('button.quiet', { onclick: () => setHistory([]) }, 'Forget them all');
  byId('history').replaceChildren(...shown, history.length ? forget : note('Statements that you run are kept here.'));
}

function setHistory(statements) {
  history = statements;
  remember(`history of ${user}`, history);
  drawHistory();
}

export function addToHistory(statement) {
  if (mayHoldPassword(statement.sql) || statement.sql.length > LONGEST_KEPT) return;
  setHistory([statement, ...history.filter(({ sql }) => sql !== statement.sql)].slice(0, KEPT_STATEMENTS));
}

// `runPreview` runs the statement that shows a table's first rows.
export function startSidebar(login, runPreview) {
  user = login.user;
  preview = runPreview;
  history = recall(`history of ${user}`, []);
  opened.add(quoteName(login.database));
  drawHistory();
  loadSchema();
}

byId('filter').oninput = () => {
  drawSchema();
  drawHistory();
};
