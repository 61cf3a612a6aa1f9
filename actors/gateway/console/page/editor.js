// The editor is a plain textarea with invisible text, over a coloured copy. So undo and selection are the browser's.
import { byId, element } from './dom.js';
import { statements, tokens } from './sql.js';

const LONGEST_COLOURED = 50_000;
const input = byId('sql');

export function coloured(sql) {
  const pieces = document.createDocumentFragment();
  for (const { kind, text } of tokens(sql.slice(0, LONGEST_COLOURED)))
    pieces.append(kind === 'blank' || kind === 'word' ? text : element(`span.${kind}`, {}, text));
  pieces.append(sql.slice(LONGEST_COLOURED));
  return pieces;
}

function follow() {
  byId('colours').style.translate = `${-input.scrollLeft}px ${-input.scrollTop}px`;
  byId('lines').style.translate = `0 ${-input.scrollTop}px`;
}

function paint() {
  byId('colours').replaceChildren(coloured(input.value));
  byId('lines').textContent = input.value.split('\n').map((_, i) => i + 1).join('\n');
  follow();
}

export const text = () => input.value;

export function setText(sql) {
  input.value = sql;
  paint();
}

// At the cursor. Of the ways to do that, only this one can be undone.
export function insert(sql) {
  input.focus();
  document.execCommand('insertText', false, sql);
}

// Adds a statement after the others, and selects it.
export function append(sql) {
  const last = statements(input.value).at(-1);
  const isOpen = last && last.start + last.text.length === input.value.length;
  input.setSelectionRange(input.value.length, input.value.length);
  insert(`${isOpen ? '\n;' : ''}${input.value ? '\n\n' : ''}${sql}`);
  input.setSelectionRange(input.value.length - sql.length, input.value.length);
  input.scrollTop = input.scrollHeight;
}

// The statements in the selection, or else the one at the cursor.
export function chosenStatements() {
  const { value, selectionStart, selectionEnd } = input;
  if (selectionStart < selectionEnd) return statements(value.slice(selectionStart, selectionEnd));
  const all = statements(value);
  return all.length ? [all.findLast(each => each.start <= selectionStart) ?? all[0]] : [];
}

input.addEventListener('input', paint);
input.addEventListener('scroll', follow);
input.addEventListener('keydown', event => {
  if (event.key !== 'Enter' || event.ctrlKey || event.metaKey || event.isComposing) return;
  event.preventDefault();
  const before = input.value.slice(0, input.selectionStart);
  insert(`\n${/^[ \t]*/.exec(before.slice(before.lastIndexOf('\n') + 1))[0]}`);
});
