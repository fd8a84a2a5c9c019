// Keeps the price and what is left up to date. The server draws the form; this swaps in the parts that changed.
const form = document.getElementById("stay-form");
const DAY = 86_400_000;
let request, timer;
let checkIn = form.elements.check_in.valueAsNumber;

async function preview(changed) {
  const body = new URLSearchParams(new FormData(form));
  body.set("changed", changed);
  const response = await fetch(location.pathname, { method: "POST", body, signal: request.signal });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const focused = document.activeElement.id;
  for (const fresh of page.querySelectorAll("[data-live]")) {
    const shown = document.getElementById(fresh.id);
    if (shown && shown.innerHTML !== fresh.innerHTML) shown.replaceChildren(...fresh.childNodes);
  }
  for (const field of form.querySelectorAll("input[id], textarea[id]")) {
    field.ariaInvalid = page.getElementById(field.id)?.ariaInvalid ?? null;
  }
  if (document.activeElement.id !== focused) document.getElementById(focused)?.focus();
}

// A new arrival date takes the departure with it once it would pass it.
function keepTheNights() {
  const { check_in: first, check_out: leaving } = form.elements;
  if (!(first.valueAsNumber > 0)) return;
  if (first.valueAsNumber >= leaving.valueAsNumber) {
    leaving.valueAsNumber = first.valueAsNumber + Math.max(DAY, leaving.valueAsNumber - checkIn || DAY);
  }
  checkIn = first.valueAsNumber;
}

form.addEventListener("input", ({ target }) => {
  if (target.name.startsWith("guest-") || target.name === "language") return;
  if (target.name === "check_in") keepTheNights();
  // The price on the screen is no longer the one for these fields, so it must not be held against them.
  form.elements.shown_total?.remove();
  clearTimeout(timer);
  request?.abort();
  request = new AbortController();
  timer = setTimeout(() => preview(target.name).catch(() => {}), target.matches("select, [type=checkbox]") ? 0 : 250);
});
