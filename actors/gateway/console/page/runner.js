// Runs the user's statements one after another, and shows how the last one went.
import { showChart } from './chart.js';
import { byId, bytes, count, duration, element, exact, note } from './dom.js';
import { asCsv, showGrid, showInstead } from './grid.js';
import { act, ask, randomId, run } from './server.js';
import { addToHistory, loadSchema } from './sidebar.js';
import { quoteString } from './sql.js';

const PROGRESS_INTERVAL_MS = 250;

let running;

function setStatus(state, text) {
  byId('status').className = state;
  byId('status').textContent = text;
}

async function followProgress(statement) {
  for (;;) {
    await new Promise(resume => setTimeout(resume, PROGRESS_INTERVAL_MS));
    if (running !== statement) return;
    const [now] = await ask(`SELECT elapsed, read_rows, total_rows_approx AS total, memory_usage FROM system.processes
      WHERE query_id = ${quoteString(statement.id)}`).catch(() => []);
    if (!now || running !== statement) continue;
    if (now.total >= now.read_rows && now.total) byId('progress').value = now.read_rows / now.total;
    setStatus('busy', `${duration(now.elapsed)} · ${count(now.read_rows)} rows read · ` +
      `${count(now.read_rows / now.elapsed)} rows/s · ${bytes(now.memory_usage)} of memory`);
  }
}

function save(result) {
  const href = URL.createObjectURL(new Blob([asCsv(result)], { type: 'text/csv' }));
  element('a', { href, download: 'result.csv' }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

// `content` stands in for a result that is no table.
export function showResult(result, content) {
  const isTable = Boolean(result?.columns);
  if (content) showInstead(content);
  else showGrid(result);
  showChart(result);
  if (content) byId('show-grid').click();
  const size = isTable ? exact(result.rows.length, 'row') : '';
  byId('summary').textContent = result?.isCut ? `Only the first ${size || 'part'} of the result` : size;
  byId('download').disabled = !isTable;
  byId('download').onclick = () => save(result);
}

function showSuccess(result, seconds) {
  const { read_rows = 0, read_bytes, written_rows = 0, elapsed_ns } = result.summary;
  // The summary of a result that streams is sent before the work is done.
  const isSettled = !result.isCut && Number(result.summary.result_rows ?? 0) >= (result.rows?.length ?? 0) - 3;
  setStatus('done', [
    duration(isSettled && elapsed_ns ? elapsed_ns / 1e9 : seconds),
    isSettled && Number(read_rows) && `${count(read_rows)} rows read (${bytes(read_bytes)})`,
    isSettled && Number(written_rows) && `${exact(written_rows, 'row')} written`,
  ].filter(Boolean).join(' · '));
  const isPlan = result.columns?.length === 1 && result.columns[0].name === 'explain';
  const text = isPlan ? result.rows.join('\n') : result.text;
  showResult(result, text ? element('pre.plain', {}, text) : !result.columns && note('Done.'));
}

function showFailure(error) {
  const QUERY_WAS_CANCELLED = 394;
  const wasCancelled = error.code === QUERY_WAS_CANCELLED || error.name === 'AbortError';
  setStatus('failed', wasCancelled ? 'Cancelled' : 'Failed');
  const title = error.codeName ? `${error.codeName} · code ${error.code}` : 'No whole answer came from the server';
  const ending =
    error.code ? 'The statement was cancelled.' : 'The console hung up. A write may have been done by then.';
  showResult(null, wasCancelled ? note(ending)
    : element('div.error', { role: 'alert' }, element('b', {}, title), element('pre', {}, error.message)));
}

// Returns whether to go on to the next.
async function runOne(sql) {
  const statement = running = { id: `console-${randomId()}`, stopper: new AbortController() };
  const started = performance.now();
  setStatus('busy', 'Running');
  byId('progress').removeAttribute('value');
  followProgress(statement);
  let hasFailed = false;
  try {
    showSuccess(await run(sql, statement.id, statement.stopper.signal), (performance.now() - started) / 1000);
  } catch (error) {
    showFailure(error);
    hasFailed = true;
  }
  addToHistory({ sql, hasFailed, time: Date.now() });
  return !hasFailed && !statement.isCancelled;
}

function setBusy(isBusy) {
  byId('run').disabled = byId('run-all').disabled = isBusy;
  byId('cancel').hidden = !isBusy;
  byId('progress').value = 0;
}

export async function runStatements(statements) {
  if (running || !statements.length) return;
  setBusy(true);
  for (const { text } of statements) if (!await runOne(text)) break;
  running = undefined;
  setBusy(false);
  if (statements.some(({ text }) => !/^(select|with|explain|show|desc)/i.test(text))) loadSchema();
}

// After a KILL the statement's own answer says whether it was in time. Hanging up is for when KILL finds nothing.
byId('cancel').onclick = async () => {
  const statement = running;
  statement.isCancelled = true;
  const killed = await act(`KILL QUERY WHERE query_id = ${quoteString(statement.id)}`).catch(() => ({}));
  if (!killed.rows?.length) statement.stopper.abort();
};
