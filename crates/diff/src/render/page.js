'use strict';
const search = document.getElementById('search');
const found = document.getElementById('found');
const textOf = (element) => element.textContent.toLowerCase();
const allNodes = new Set([...document.querySelectorAll('nav .node')].map(textOf));
const groups = [...document.querySelectorAll('.group')].map((section) => ({
  section,
  link: document.querySelector(`nav a[href="#${section.id}"]`),
  nodes: [...section.querySelectorAll('.node')].map(textOf),
  items: [...section.querySelectorAll('.change, .message')].map((element) => ({ element, text: textOf(element) })),
}));

// Every word must be found, in a change or among its nodes. A node's whole name means that node alone.
function filter() {
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  let shown = 0;
  let total = 0;
  for (const { section, link, nodes, items } of groups) {
    const isOfNodes = (word) => (allNodes.has(word) ? nodes.includes(word) : nodes.some((name) => name.includes(word)));
    const open = words.filter((word) => !isOfNodes(word));
    for (const { element, text } of items) {
      element.hidden = !open.every((word) => !allNodes.has(word) && text.includes(word));
      if (!element.hidden && open.length > 0) element.open = true;
    }
    const count = items.filter(({ element }) => !element.hidden).length;
    section.hidden = link.hidden = count === 0;
    shown += count;
    total += items.length;
  }
  found.textContent = words.length > 0 ? `${shown} of ${total} shown` : '';
}

function searchFor(text) {
  search.value = text;
  filter();
}

search.addEventListener('input', filter);
document.addEventListener('click', ({ target }) => {
  if (target.matches('.node')) searchFor(search.value === target.textContent ? '' : target.textContent);
});
document.addEventListener('keydown', (event) => {
  if (event.key !== '/' || event.target === search) return;
  event.preventDefault();
  search.focus();
});
searchFor(new URLSearchParams(location.hash.slice(1)).get('search') ?? '');
