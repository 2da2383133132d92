// Local times, the filter box, and the renewal of a live page.

const RENEW_MS = 2000;
const PATIENCE_MS = 15000;

const filter = document.querySelector("#filter");
let pointerHeld = false;

function applyFilter() {
  const words = filter.value.toLowerCase().split(/\s+/);
  for (const row of document.querySelectorAll("[data-words]")) {
    row.hidden = !words.every((word) => row.dataset.words.includes(word));
  }
}

function present() {
  for (const time of document.querySelectorAll("#live time")) {
    time.textContent = localTime(new Date(time.dateTime));
  }
  if (filter) applyFilter();
  drawCharts();
}

function replaceContent(html) {
  const focused = live.contains(document.activeElement) && document.activeElement.href;
  // Holding the height keeps the scroll position while the plots are redrawn.
  live.style.minHeight = `${live.offsetHeight}px`;
  live.innerHTML = html;
  present();
  live.style.minHeight = "";
  if (focused) [...live.querySelectorAll("a")].find((link) => link.href === focused)?.focus({ preventScroll: true });
}

async function renew() {
  const started = performance.now();
  if (!document.hidden) {
    const address = new URL(location.pathname + location.search, location.origin);
    address.searchParams.set("part", "live");
    const html = await fetch(address, { signal: AbortSignal.timeout(PATIENCE_MS) })
      .then((response) => (response.ok ? response.text() : null))
      .catch(() => null);
    document.querySelector("#offline").hidden = html !== null;
    if (html !== null && !pointerHeld && !String(getSelection())) replaceContent(html);
  }
  // A busy gateway is asked less often.
  setTimeout(renew, Math.max(RENEW_MS, Math.min(20 * (performance.now() - started), PATIENCE_MS)));
}

present();
filter?.addEventListener("input", applyFilter);
addEventListener("toggle", drawCharts, true);
if (live) {
  addEventListener("pointerdown", (event) => { pointerHeld = event.button === 0; });
  for (const release of ["pointerup", "pointercancel"]) addEventListener(release, () => { pointerHeld = false; });
  setTimeout(renew, RENEW_MS);
}
