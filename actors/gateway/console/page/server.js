// Every request to the server. Results come as TabSeparated, which keeps each value's text exactly.

const FORMAT = 'TabSeparatedWithNamesAndTypes';
const MOST_ROWS = 100_000;
const MOST_CHARACTERS = 64 << 20;
const ESCAPES = { b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', 0: '\0' };

export const OWN_ID_PREFIX = 'console-own-';

// The password is kept here and nowhere else.
let login = { authorization: '', session: '', isQuiet: false };

// What the console's own queries have added to system.events.
export const ownWork = { Query: 0, FailedQuery: 0, SelectedRows: 0 };

export const randomId = () => [...crypto.getRandomValues(new Uint32Array(3))].map(word => word.toString(36)).join('');

function failure(text) {
  const [, code, message, name] = /Code: (\d+)\. DB::Exception: ([^]*) \((\w+)\) \(version [^)]*\)/.exec(text) ?? [];
  return Object.assign(new Error(message ?? text), { code: Number(code), codeName: name });
}

const unescaped = text => text.replace(/\\([^])/g, (_, letter) => ESCAPES[letter] ?? letter);
const innerType = type => type.replace(/^(?:SimpleAggregateFunction\(\w+, )?(?:LowCardinality\()?(?:Nullable\()?/, '');

function kindOf(type) {
  if (/^(U?Int\d|B?Float|Decimal)/.test(type)) return 'number';
  if (/^Date/.test(type)) return 'time';
  return /^(Array|Tuple|Map|Nested)/.test(type) ? 'composite' : 'text';
}

function parseTable(text) {
  const [names, types, ...lines] = text.split('\n').slice(0, -1);
  const columns = names.split('\t').map(name => ({ name: unescaped(name) }));
  types.split('\t').map(unescaped).forEach((type, i) =>
    Object.assign(columns[i], { type, kind: kindOf(innerType(type)) }));
  const value = (cell, i) => cell === '\\N' ? null : columns[i].kind === 'text' ? unescaped(cell) : cell;
  // Totals and extremes follow an empty line.
  const isRow = line => line || (columns.length === 1 && columns[0].kind === 'text');
  return { columns, rows: lines.filter(isRow).map(line => line.split('\t').map(value)) };
}

// A failure after the status has gone out ends the body with a marked message, and then breaks the connection.
async function readBody(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  const mark = `\r\n__exception__\r\n${response.headers.get('X-ClickHouse-Exception-Tag')}`;
  let text = '';
  let lines = 0;
  try {
    while (lines <= MOST_ROWS + 2 && text.length < MOST_CHARACTERS) {
      const { done, value } = await reader.read();
      if (done) return { text, isCut: false };
      text += value;
      lines += value.split('\n').length - 1;
    }
  } catch (error) {
    throw text.includes(mark) ? failure(text.slice(text.indexOf(mark))) : error;
  }
  await reader.cancel();
  return { text: text.split(mark)[0], isCut: true };
}

async function send(sql, parameters, { authorization }, signal) {
  // Without `omit`, a refusal would bring up the browser's own login box.
  const response = await fetch(`./?${new URLSearchParams({ default_format: FORMAT, ...parameters })}`,
    { method: 'POST', body: sql, headers: { Authorization: authorization }, credentials: 'omit', signal });
  if (!response.ok) throw failure(await response.text());
  const { text, isCut } = await readBody(response);
  const summary = JSON.parse(response.headers.get('X-ClickHouse-Summary') ?? '{}');
  if (!text || response.headers.get('X-ClickHouse-Format') !== FORMAT) return { text, isCut, summary };
  const { columns, rows } = parseTable(text);
  return { columns, rows: rows.slice(0, MOST_ROWS), isCut, summary };
}

// One of the user's statements, in the session that keeps their SET, USE and temporary tables.
export async function run(sql, id, signal) {
  const SESSION_IS_LOCKED = 373;
  for (let tries = 1; ; tries++) {
    try {
      return await send(sql, { query_id: id, session_id: login.session, session_timeout: 3600 }, login, signal);
    } catch (error) {
      // A statement that was cancelled may not have let go yet.
      if (error.code !== SESSION_IS_LOCKED || tries === 20) throw error;
      await new Promise(resume => setTimeout(resume, 100));
    }
  }
}

// One of the console's own queries, which stay out of the query log. Gives an object for each row.
export async function ask(sql, as = login) {
  try {
    const parameters = { query_id: OWN_ID_PREFIX + randomId(), ...as.isQuiet && { log_queries: 0 } };
    const { columns, rows = [], summary } = await send(sql, parameters, as);
    ownWork.SelectedRows += Number(summary.read_rows ?? 0);
    return rows.map(row => Object.fromEntries(
      columns.map(({ name, kind }, i) => [name, kind === 'number' && row[i] !== null ? Number(row[i]) : row[i]])));
  } catch (error) {
    ownWork.FailedQuery++;
    throw error;
  } finally {
    ownWork.Query++;
  }
}

// For what the user does through a button, which is logged.
export const act = sql => send(sql, {}, login);

export async function logIn(user, password) {
  const encoded = btoa(String.fromCharCode(...new TextEncoder().encode(`${user}:${password}`)));
  const tried = { authorization: `Basic ${encoded}`, session: `console-${randomId()}` };
  const [facts] = await ask(`SELECT currentUser() AS user, currentDatabase() AS database, hostName() AS host,
    version() AS version, getSetting('readonly') AS readonly`, tried);
  login = { ...tried, isQuiet: facts.readonly !== 1 };
  return facts;
}
