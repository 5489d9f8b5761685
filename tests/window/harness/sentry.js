// Runs in the page. It notes every text that the page ever holds, and can open all that opens. It knows roles, and
// no layout.

const LIVE = /[^\P{Cc}\n\t]|[\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/u;
// A terminal draws joiners and variation selectors, as emoji need.
const LIVE_IN_TERMINAL = /[\p{Cc}\p{Bidi_Control}]/u;
const LABELS = ["title", "aria-label", "aria-description", "placeholder", "alt"];
// In the order in which they are tried: what is on the page now, before what replaces it.
const OPENERS = [
  "details:not([open]) > summary",
  "[aria-expanded=false]:not([role=option], [role=treeitem], [aria-haspopup])",
  "[role=option], [role=treeitem], [role=row]",
];

const texts = new Set();
const faults = new Set();

function note(text, element) {
  texts.add(text);
  const live = element.closest(".xterm") ? LIVE_IN_TERMINAL : LIVE;
  if (live.test(text) && getComputedStyle(element).visibility !== "hidden")
    faults.add(`<${element.localName} class="${element.getAttribute("class")}"> ${encodeURI(text.toWellFormed())}`);
}

function inspect() {
  for (const element of document.querySelectorAll("title, body *:not(style, script)")) {
    if (element.matches("#planted, a[href]")) faults.add(element.outerHTML);
    for (const label of LABELS) note(element.getAttribute(label) ?? "", element);
    const own = [...element.childNodes].filter((node) => node.nodeType === Node.TEXT_NODE);
    note(own.map((node) => node.data).join(""), element);
  }
}

const visible = (selector) =>
  [...document.querySelectorAll(selector)].filter(
    (element) => element.getClientRects().length > 0 && getComputedStyle(element).visibility !== "hidden",
  );

/** Yields after each thing that it does. Rows are taken from the last, so that a folder folds after its files. */
function* openAll(done) {
  const name = (element) => `${element.closest("[aria-label]")?.ariaLabel} ${element.textContent}`;
  const next = () => OPENERS.flatMap((kind) => visible(kind).reverse()).find((one) => !done.has(name(one)));
  for (;;) {
    // The second clears a selection, which may be hiding rows.
    for (let presses = 0; presses < 2 && !next(); presses++)
      yield document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "Escape", bubbles: true }));
    const opener = next();
    if (!opener) return;
    done.add(name(opener));
    yield opener.click();
    yield visible(OPENERS[0]).forEach((summary) => summary.click());
  }
}

function* tour() {
  const done = new Set();
  yield* openAll(done);
  for (const tab of visible("[role=tab][aria-selected=false]")) {
    yield tab.click();
    yield* openAll(done);
  }
}

new MutationObserver(inspect).observe(document, {
  subtree: true,
  childList: true,
  characterData: true,
  attributeFilter: LABELS,
});
inspect();

window.sentry = {
  touring: false,
  faults: () => [...faults],
  unseen: (phrases) => phrases.filter((phrase) => ![...texts].some((text) => text.includes(phrase))),
  forget: () => texts.clear() ?? inspect(),
  async tour(pause) {
    this.touring = true;
    const steps = tour();
    while (!steps.next().done) await new Promise((resolve) => setTimeout(resolve, pause));
    this.touring = false;
  },
};
