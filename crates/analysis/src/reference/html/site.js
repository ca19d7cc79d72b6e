'use strict';

const search = document.getElementById('search');
const list = document.getElementById('entries');

function element(name, text) {
  return Object.assign(document.createElement(name), { textContent: text });
}

function link(text, target) {
  return Object.assign(element('a', text), { href: document.body.dataset.root + target });
}

// The entry's link and those of its parameters that match. Nothing unless it holds every word.
function linksOf(entry, words) {
  const name = entry.name.toLowerCase();
  const whole = `${name} ${entry.members.join(' ').toLowerCase()} ${entry.text}`;
  if (!words.every((word) => whole.includes(word))) return [];
  const own = link(entry.name, entry.page);
  if (own.pathname === location.pathname) own.setAttribute('aria-current', 'page');
  const rest = words.filter((word) => !name.includes(word));
  const members = entry.members.filter((member) => rest.length && rest.every((word) => member.toLowerCase().includes(word)));
  const target = (member) => `${entry.page}#${member.replace(/\W/g, '-')}`;
  return [own, ...members.map((member) => Object.assign(link(member, target(member)), { className: 'member' }))];
}

function show() {
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  const isNamed = (entry) => words.every((word) => entry.name.toLowerCase().includes(word));
  const nodes = GROUPS.flatMap(({ title, entries }) => {
    const links = [...entries].sort((a, b) => isNamed(b) - isNamed(a)).flatMap((entry) => linksOf(entry, words));
    return links.length ? [element('h2', title), ...links] : [];
  });
  list.replaceChildren(...(nodes.length ? nodes : [element('p', 'Nothing matches.')]));
}

search.addEventListener('input', show);
document.addEventListener('keydown', (event) => {
  if (event.target === search && event.key === 'Enter') list.querySelector('a')?.click();
  if (event.target !== search && event.key === '/') {
    event.preventDefault();
    search.focus();
  }
});
search.value = new URLSearchParams(location.search).get('search') ?? '';
show();
const current = list.querySelector('[aria-current]');
if (current) list.scrollTop = current.offsetTop - list.offsetTop - list.clientHeight / 2;
