// Keeps each part of a page that has an id and data-refresh="SECONDS" up to date, and says so when it cannot.
(() => {
  "use strict";

  const TICK_MS = 1000;
  const TIMEOUT_MS = 20_000;
  const CONTROLS = "a, button, summary, [tabindex]";
  const drawn = new Map(); // by id, the HTML that the server last sent
  let [triedAt, freshAt, busy] = [Date.now(), new Date(), false];

  const regions = () => [...document.querySelectorAll("[data-refresh]")];

  // Each answer gives a form a new random key, which is no change to what the page says.
  const markup = (element) => element?.outerHTML.replace(/name="form_key" value="[^"]*"/g, "");

  // Controls with one label, such as each row's button, differ in what their forms send.
  const identity = (control) => [control.tagName, control.textContent, control.href, markup(control.form)].join();

  function replaceKeepingPlace(old, fresh) {
    const focused = old.contains(document.activeElement) && identity(document.activeElement);
    const opened = [...old.querySelectorAll("details[open] > summary")].map(identity);
    const scrolled = [...old.querySelectorAll(".table-wrap")].map((table) => table.scrollLeft);
    for (const summary of fresh.querySelectorAll("details > summary")) {
      summary.parentElement.open ||= opened.includes(identity(summary));
    }
    old.replaceWith(fresh);
    fresh.querySelectorAll(".table-wrap").forEach((table, at) => (table.scrollLeft = scrolled[at] ?? 0));
    [...fresh.querySelectorAll(CONTROLS)].find((control) => identity(control) === focused)?.focus({ preventScroll: true });
    fresh.dispatchEvent(new Event("redrawn", { bubbles: true }));
  }

  // Returns false if the part is now out of date.
  function update(old, page) {
    const fresh = page.getElementById(old.id);
    if (!fresh) return false;
    if (markup(fresh) === drawn.get(old.id)) return true;
    if (old.querySelector(":is(input, select, textarea):focus")) return false;
    drawn.set(old.id, markup(fresh));
    replaceKeepingPlace(old, fresh);
    return true;
  }

  function sayStale(region, why) {
    if (document.getElementById("stale")) return;
    const notice = Object.assign(document.createElement("p"), { id: "stale", className: "notice warn", role: "status" });
    const reload = Object.assign(document.createElement("a"), { href: location.pathname + location.search, textContent: "Reload" });
    notice.append(`${why} This is how it stood at ${freshAt.toLocaleTimeString("en-GB")}. `, reload);
    region.before(notice);
  }

  async function refresh() {
    if (busy || document.hidden || !regions().length) return;
    busy = true;
    try {
      const response = await fetch(location.href, { cache: "no-store", signal: AbortSignal.timeout(TIMEOUT_MS) });
      if (response.redirected || response.status === 401) return sayStale(regions()[0], "You are no longer logged in.");
      if (!response.ok) throw new Error(response.statusText);
      const page = new DOMParser().parseFromString(await response.text(), "text/html");
      const [stale] = regions().filter((region) => !update(region, page));
      if (stale) return sayStale(stale, "This has changed.");
      freshAt = new Date();
      document.getElementById("stale")?.remove();
    } catch {
      regions().slice(0, 1).forEach((region) => sayStale(region, "The server does not answer."));
    } finally {
      [triedAt, busy] = [Date.now(), false];
    }
  }

  for (const region of regions()) drawn.set(region.id, markup(region));
  setInterval(() => regions().some((region) => Date.now() - triedAt >= region.dataset.refresh * 1000) && refresh(), TICK_MS);
  document.addEventListener("visibilitychange", refresh);
  document.addEventListener("refused", refresh); // The page may still promise an attempt that is gone.
  addEventListener("pageshow", (event) => {
    const wentBack = event.persisted || performance.getEntriesByType("navigation")[0]?.type === "back_forward";
    if (wentBack) refresh();
  });
})();
