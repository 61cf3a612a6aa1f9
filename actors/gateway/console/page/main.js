// Puts the console together: login, theme, tabs and links.
import { pollActivity, startActivity } from './activity.js';
import { byId, makeTabs, note, recall, remember } from './dom.js';
import { chosenStatements, setText, text } from './editor.js';
import { runStatements, showResult } from './runner.js';
import { logIn } from './server.js';
import { startSidebar } from './sidebar.js';
import { mayHoldPassword, statements } from './sql.js';

let user;

// A link only fills the editor.
const linkedText = () => new URLSearchParams(location.hash.slice(1)).get('sql');

async function enter(name, password) {
  const login = await logIn(name, password);
  if (login.user !== user) setText(linkedText() ?? recall(`draft of ${login.user}`, ''));
  user = login.user;
  remember('user', user);
  byId('user').textContent = user;
  byId('server').textContent = `${login.host} · ${login.version}`;
  showResult(null, note('Results show here. Ctrl Enter runs the selection, or the statement at the cursor.'));
  startSidebar(login, sql => runStatements([{ text: sql }]));
  startActivity();
}

function askForLogin() {
  byId('refusal').textContent = '';
  byId('login').querySelector('form').user.value = recall('user', 'default');
  byId('login').showModal();
}

byId('login').onsubmit = async event => {
  event.preventDefault();
  const form = event.target;
  try {
    await enter(form.user.value, form.password.value);
    form.password.value = '';
    byId('login').close();
  } catch (error) {
    byId('refusal').textContent = error.message;
  }
};

byId('theme').onclick = () => {
  const root = document.documentElement;
  const isDark =
    root.dataset.theme ? root.dataset.theme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
  remember('theme', root.dataset.theme = isDark ? 'light' : 'dark');
};

byId('link').onclick = () => {
  history.replaceState(null, '', `#${new URLSearchParams({ sql: text() })}`);
  navigator.clipboard?.writeText(location.href).catch(() => {});
};

byId('user').onclick = askForLogin;
byId('run').onclick = () => runStatements(chosenStatements());
byId('run-all').onclick = () => runStatements(statements(text()));
byId('sql').addEventListener('input', () =>
  user && remember(`draft of ${user}`, mayHoldPassword(text()) ? '' : text()));
byId('sql').addEventListener('keydown', event => {
  if (event.key !== 'Enter' || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  byId(event.shiftKey ? 'run-all' : 'run').click();
});
addEventListener('hashchange', () => setText(linkedText() ?? text()));

makeTabs(byId('pages'), pollActivity);
makeTabs(byId('lists'));
makeTabs(byId('views'));
document.documentElement.dataset.theme = recall('theme', '');
if (recall('user', 'default') === 'default') enter('default', '').catch(askForLogin);
else askForLogin();
