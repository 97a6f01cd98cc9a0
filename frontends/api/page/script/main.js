// Showing the view of the address, and moving between views without leaving the page.

import { abandonRequests, retry } from "./api.js";
import { byId, make } from "./dom.js";
import { refusal } from "./filters.js";
import { understand } from "./input.js";
import { field, linkTo, linkWith, noteProgress, progress } from "./state.js";
import { currentView } from "./views.js";

const main = byId("main");
const searchBox = /** @type {HTMLInputElement} */ (byId("q"));
const loading = () => make("section", { class: "loading", role: "status" }, "Loading…");

async function show() {
  abandonRequests();
  showSubject();
  const { scroll = 0, height = 0 } = progress();
  main.ariaBusy = "true";
  // The page keeps its earlier height while it loads, so that the reader's place in it is there at once.
  main.style.minHeight = `${height}px`;
  main.replaceChildren(loading());
  scrollTo(0, scroll);

  const sections = await currentView().catch((problem) => ({ problem: refusal(problem) }));
  showSubject();
  main.replaceChildren();
  await Promise.all(Object.entries(sections).map(([id, content]) => fill(id, content)));
  main.style.minHeight = "";
  main.ariaBusy = null;
}

function showSubject() {
  const subject = field("q") ?? (field("suffix") && `.${field("suffix")?.replace(/^\./, "")}`);
  document.title = subject ? `${subject} · Domains` : "Domains";
  searchBox.defaultValue = subject ?? "";
}

/** @param {string} id @param {import("./views.js").Sections[string]} content */
async function fill(id, content) {
  const placeholder = main.appendChild(loading());
  const children = await Promise.resolve(content).catch(refusal);
  placeholder.replaceWith(...(children.length > 0 ? [make("section", { id }, ...children)] : []));
  if (document.activeElement === document.body) document.getElementById(progress().focus ?? "")?.focus({ preventScroll: true });
}

const currentPlace = () => ({ scroll: scrollY, height: main.offsetHeight });

/** @param {string} link @param {boolean} keepsPlace Whether it only narrows what is shown. */
function go(link, keepsPlace) {
  noteProgress(currentPlace());
  // A link goes with its view, and would leave the keyboard at the top of the page.
  const focus = (keepsPlace && document.activeElement?.id) || main.id;
  const state = keepsPlace ? { ...currentPlace(), focus } : { focus };
  // Asking again for the same view must not make Back seem to do nothing.
  if (new URL(link, location.href).href === location.href) history.replaceState(state, "");
  else history.pushState(state, "", link);
  showAfresh();
}

function showAfresh() {
  searchBox.form?.reset();
  void show();
}

addEventListener("submit", (event) => {
  event.preventDefault();
  const form = /** @type {HTMLFormElement} */ (event.target);
  if (form !== searchBox.form) return go(linkWith(/** @type {any} */ (Object.fromEntries(new FormData(form)))), true);
  // Of a URL, only the host goes into the link and the history, and not a password or a token.
  const { kind, text } = understand(searchBox.value);
  go(linkTo(kind === "suffix" ? { suffix: text } : { q: text }), false);
});

addEventListener(
  "click",
  (event) => {
    const target = event.target instanceof Element ? event.target.closest("a, button") : null;
    // The first click of a double one may have moved something else under the pointer.
    if (target && event.detail > 1) {
      event.preventDefault();
      return event.stopPropagation();
    }
    const isPlain = !(event.ctrlKey || event.metaKey || event.shiftKey || event.altKey);
    if (isPlain && target instanceof HTMLAnchorElement && target.pathname === location.pathname) {
      event.preventDefault();
      go(target.href, Boolean(target.closest("nav, [data-narrows]")));
    }
  },
  { capture: true },
);

/** @type {EventTarget | null} */
let focusBeforeRetry = null;
byId("retry").onfocus = (event) => (focusBeforeRetry = event.relatedTarget);
byId("retry").onclick = () => {
  // The button is about to go, and would take the focus with it.
  if (focusBeforeRetry instanceof HTMLElement) focusBeforeRetry.focus({ preventScroll: true });
  retry();
};

history.scrollRestoration = "manual";
for (const type of ["scrollend", "pagehide"]) addEventListener(type, () => main.ariaBusy || noteProgress(currentPlace()));
addEventListener("popstate", showAfresh);
await show();
