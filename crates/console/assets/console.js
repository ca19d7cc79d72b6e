// Every page works without this. It adds local times, refreshing, keys and the choice of colours.
"use strict";

const REFRESH_MILLISECONDS = 15000;
const TIME_FORMATS = {
  clock: { hour: "2-digit", minute: "2-digit", hourCycle: "h23" },
  second: { hour: "2-digit", minute: "2-digit", second: "2-digit", hourCycle: "h23" },
  day: { month: "short", day: "numeric" },
  date: { dateStyle: "medium" },
  minute: { month: "short", day: "numeric", hour: "2-digit", minute: "2-digit", hourCycle: "h23" },
  full: { dateStyle: "medium", timeStyle: "long", hourCycle: "h23" },
};
const formatters = new Map(
  Object.entries(TIME_FORMATS).map(([name, format]) => [name, new Intl.DateTimeFormat(undefined, format)]),
);
const page = document.documentElement;
const all = (selector, root = document) => [...root.querySelectorAll(selector)];

// Times

/** The server writes times in UTC. */
function localize(root) {
  for (const element of all("[data-time]", root)) {
    const time = new Date(element.dataset.time);
    if (Number.isNaN(time.getTime())) continue;
    const formatter = formatters.get(element.dataset.format);
    if (formatter) element.textContent = formatter.format(time) + (element.dataset.then ?? "");
    if (element instanceof HTMLElement) element.title = formatters.get("full").format(time);
  }
}

// Colours

/** A browser may forbid storage, and then the choice lasts for one page. */
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

function switchTheme() {
  const systems = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const theme = (page.dataset.theme || systems) === "dark" ? "light" : "dark";
  page.dataset.theme = theme;
  withStorage((storage) => (theme === systems ? storage.removeItem("theme") : storage.setItem("theme", theme)));
}

// Refreshing

let isPaused = false;
let isFetching = false;
let lastFetched = new Date();

function showState(state, text) {
  const button = document.getElementById("live");
  if (!button) return;
  button.dataset.state = state;
  button.textContent = text;
}

/** Puts `fresh` in the place of `old`, and keeps what is unfolded, focused or selected. */
function replaceRegion(old, fresh) {
  const selection = getSelection();
  if (!selection.isCollapsed && old.contains(selection.anchorNode)) return;
  localize(fresh);
  for (const details of all("details[id]", fresh)) {
    details.open = document.getElementById(details.id)?.open ?? details.open;
  }
  if (old.isEqualNode(fresh)) return;
  const keyOf = (element) => element.getAttribute("href") ?? element.parentElement.id;
  const focused = old.contains(document.activeElement) ? keyOf(document.activeElement) : null;
  const twins = (root) => all("a, summary", root).filter((element) => keyOf(element) === focused);
  const place = twins(old).indexOf(document.activeElement);
  old.replaceWith(fresh);
  twins(fresh)[place]?.focus({ preventScroll: true });
}

async function refresh() {
  const regions = all("[data-live]");
  if (isPaused || isFetching || document.hidden || regions.length === 0) return;
  const since = `since ${formatters.get("clock").format(lastFetched)}`;
  isFetching = true;
  try {
    const answer = await fetch(location.href, { signal: AbortSignal.timeout(4 * REFRESH_MILLISECONDS) });
    const isWaitingForLogin = document.getElementById("signed-out") !== null;
    if (isWaitingForLogin && answer.status !== 401) return location.reload();
    if (answer.status === 401) return showState("stale", `Signed out ${since}`);
    const isShowingProblem = document.getElementById("problem") !== null;
    if (answer.status >= 500 && !isShowingProblem) return showState("stale", `Failing ${since}`);
    const fresh = new DOMParser().parseFromString(await answer.text(), "text/html");
    for (const region of regions) {
      const successor = fresh.getElementById(region.id);
      // What the address names has come or gone, so the page is another one now.
      if (!successor) return location.reload();
      replaceRegion(region, document.adoptNode(successor));
    }
    document.title = fresh.title;
    lastFetched = new Date();
    if (!isPaused) showState("live", "Live");
  } catch {
    showState("stale", `Offline ${since}`);
  } finally {
    isFetching = false;
  }
}

function switchPause() {
  isPaused = !isPaused;
  showState(isPaused ? "paused" : "live", isPaused ? "Paused" : "Live");
  refresh();
}

// Keys

let awaitsPageKey = false;

/** Moves the focus to the next or the previous row of the page's lists. */
function stepRows(step) {
  const rows = all("main tbody tr, main [data-row]").filter((row) => row.querySelector("a, summary"));
  const current = rows.findLastIndex((row) => row.contains(document.activeElement));
  rows[Math.max(current + step, 0)]?.querySelector("a, summary").focus();
}

function focusSearch() {
  const field = document.querySelector("main [data-search]") ?? document.querySelector("[data-search]");
  field?.focus();
  field?.select();
}

const KEYS = {
  "/": focusSearch,
  "?": () => document.getElementById("keys")?.showModal(),
  "[": () => document.querySelector("a[rel=prev]")?.click(),
  "]": () => document.querySelector("a[rel=next]")?.click(),
  g: () => {
    awaitsPageKey = true;
  },
  j: () => stepRows(1),
  k: () => stepRows(-1),
  p: switchPause,
  r: refresh,
  t: switchTheme,
};

function onKey(event) {
  const field = event.target.closest("input, textarea, select");
  const hasModifier = event.ctrlKey || event.metaKey;
  if (field) {
    if (event.key === "Enter" && hasModifier) field.form?.requestSubmit();
    if (event.key === "Escape") field.blur();
    return;
  }
  if ((hasModifier || event.altKey) && !event.getModifierState("AltGraph")) return;
  if (awaitsPageKey) {
    awaitsPageKey = false;
    all("nav [data-key]")
      .find((link) => link.dataset.key === event.key)
      ?.click();
  } else if (Object.hasOwn(KEYS, event.key)) {
    event.preventDefault();
    KEYS[event.key]();
  }
}

// This runs before the first paint, so that a dark page never flashes white.
page.dataset.theme = withStorage((storage) => storage.getItem("theme")) ?? "";
page.classList.add("scripted");

addEventListener("DOMContentLoaded", () => {
  localize(document);
  if (!document.querySelector("[data-live]")) document.getElementById("live")?.remove();
  const current = document.querySelector("nav [aria-current]");
  current?.parentElement.scrollTo(current.offsetLeft - innerWidth / 3, 0);
  for (const button of all("[data-press]")) {
    button.addEventListener("click", KEYS[button.dataset.press]);
  }
  document.addEventListener("keydown", onKey);
  document.addEventListener("visibilitychange", refresh);
  setInterval(refresh, REFRESH_MILLISECONDS);
});
