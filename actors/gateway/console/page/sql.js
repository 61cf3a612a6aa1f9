// What the console needs to know of SQL: tokens, where statements end, and quoting.

const KEYWORDS = new Set(`add after alias all alter analyze and anti any array as asc asof attach between by case cast
  check codec column columns comment create cross cube current database databases default delete desc describe detach
  dictionary distinct drop else end engine except exchange exists explain false fill filter final following for format
  from full function global grant group having identified if ilike in index inner insert intersect interval into is
  join key kill left like limit materialized modify not null nulls offset on optimize or order outer over partition
  preceding prewhere primary projection qualify range recursive rename replace revoke right role rollup row sample
  select semi set settings show system table tables temporary then ties to top totals true truncate ttl unbounded union
  update use user using values view when where window with`.split(/\s+/));

// A quote or comment that is not closed runs to the end.
const TOKEN = new RegExp([
  /(?<blank>\s+)/,
  /(?<comment>(?:--|#[ !]|\/\/).*|\/\*)/,
  /(?<string>'(?:[^'\\]+|\\[^]?)*'?|\$(?<tag>\w*)\$[^]*?\$\k<tag>\$)/,
  /(?<name>`(?:[^`\\]+|\\[^]?)*`?|"(?:[^"\\]+|\\[^]?)*"?)/,
  /(?<number>\d[\w.]*)/,
  /(?<word>\w+)/,
  /(?<symbol>[^])/,
].map(part => part.source).join('|'), 'y');

const KINDS = ['blank', 'comment', 'string', 'name', 'number', 'word', 'symbol'];

// Comments nest.
function commentEnd(sql, start) {
  const marks = Object.assign(/\/\*|\*\//g, { lastIndex: start });
  for (let mark, depth = 0; (mark = marks.exec(sql));) {
    depth += mark[0] === '/*' ? 1 : -1;
    if (!depth) return marks.lastIndex;
  }
  return sql.length;
}

function tokenAt(sql, start) {
  TOKEN.lastIndex = start;
  const { 0: found, groups } = TOKEN.exec(sql);
  const end = found === '/*' ? commentEnd(sql, start) : start + found.length;
  const text = sql.slice(start, end);
  let kind = KINDS.find(each => groups[each] !== undefined);
  if (kind === 'word' && sql[end] === '(') kind = 'call';
  if (kind === 'word' && KEYWORDS.has(text.toLowerCase()) && sql[start - 1] !== '.' && sql[end] !== '.')
    kind = 'keyword';
  return { kind, text, start, end };
}

export function* tokens(sql) {
  for (let token, at = 0; at < sql.length; at = token.end) yield token = tokenAt(sql, at);
}

const isCode = token => token.kind !== 'blank' && token.kind !== 'comment';

// As in `stoa client`, an INSERT's data in a format other than Values ends at an empty line, not at a semicolon.
function statementEnd(sql, start) {
  let takesData = /^insert$/i.test(tokenAt(sql, start).text);
  let previous = '';
  for (let token, at = start; at < sql.length; at = token.end) {
    token = tokenAt(sql, at);
    if (token.text === ';') return token.start;
    if (!isCode(token)) continue;
    if (/^(values|select)$/i.test(token.text)) takesData = false;
    if (takesData && /^format$/i.test(previous) && token.kind === 'word') {
      const emptyLine = sql.indexOf('\n\n', token.end);
      return emptyLine < 0 ? sql.length : emptyLine;
    }
    previous = token.text;
  }
  return sql.length;
}

export function statements(sql) {
  const found = [];
  for (let at = 0; at < sql.length;) {
    const token = tokenAt(sql, at);
    const isStart = isCode(token) && token.text !== ';';
    at = isStart ? statementEnd(sql, token.start) : token.end;
    if (isStart) found.push({ start: token.start, text: sql.slice(token.start, at) });
  }
  return found;
}

export const mayHoldPassword = sql => /identified|password/i.test(sql);

const quote = (text, mark) => mark + text.replaceAll('\\', '\\\\').replaceAll(mark, `\\${mark}`)
  .replaceAll('\n', '\\n').replaceAll('\r', '\\r').replaceAll('\0', '\\0') + mark;

export const quoteString = text => quote(text, '\'');
export const quoteName = name => quote(name, '`');
