// Making elements, and writing numbers for people.

export const byId = id => document.getElementById(id);

// `kind` is a tag and its classes, as in 'td.number'. A string among the children is always text.
export function element(kind, properties = {}, ...children) {
  const [tag, ...classes] = kind.split('.');
  const made = Object.assign(document.createElement(tag), properties);
  made.classList.add(...classes);
  made.append(...children);
  return made;
}

export function shape(tag, attributes = {}, ...children) {
  const made = document.createElementNS('http://www.w3.org/2000/svg', tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

export const note = text => element('p.note', {}, text);

// Each button of `nav` shows the element that it controls, and hides the others.
export function makeTabs(nav, changed = () => {}) {
  for (const chosen of nav.children) {
    chosen.onclick = () => {
      for (const button of nav.children) {
        button.setAttribute('aria-pressed', button === chosen);
        byId(button.getAttribute('aria-controls')).hidden = button !== chosen;
      }
      changed();
    };
  }
}

const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 });

export const count = number => compact.format(number);
export const exact = (number, noun) => `${Number(number).toLocaleString('en')} ${noun}${number == 1 ? '' : 's'}`;

export function bytes(size) {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(size, 1)) / 10));
  const scaled = size / 1024 ** power;
  return `${scaled.toFixed(power && scaled < 100 ? 1 : 0)} ${['B', 'KiB', 'MiB', 'GiB', 'TiB'][power]}`;
}

export function duration(seconds) {
  if (seconds < 1) return `${(seconds * 1000).toFixed(seconds < 0.01 ? 1 : 0)} ms`;
  if (seconds < 120) return `${Number(seconds).toFixed(1)} s`;
  if (seconds < 7200) return `${Math.floor(seconds / 60)} min`;
  return seconds < 172800 ? `${Math.floor(seconds / 3600)} h` : `${Math.floor(seconds / 86400)} days`;
}

// Browsers may refuse storage, and the console works without.
export function recall(key, otherwise) {
  try {
    return JSON.parse(localStorage.getItem(`stoa ${key}`)) ?? otherwise;
  } catch {
    return otherwise;
  }
}

export function remember(key, value) {
  try {
    localStorage.setItem(`stoa ${key}`, JSON.stringify(value));
  } catch {
    // It is only a convenience.
  }
}
