// Dragging and keys for the tape chart. They only fill in a form: the server decides, and draws the chart again.

const chart = document.querySelector(".chart");
const form = document.getElementById("chart-form");
const help = document.getElementById("chart-help");
const rows = [...document.querySelectorAll("tr[data-unit]")];
const usualHelp = help?.textContent;
const SCROLL_KEY = `chart ${location.pathname}`;

let carried = null;
let target = null;

function send(bar, action, row) {
  form.action = bar.href;
  form.elements.do.value = action;
  form.elements.seen.value = bar.closest("tr").dataset.unit;
  form.elements.version.value = bar.dataset.version;
  form.elements.unit.value = row?.dataset.unit ?? "";
  form.submit();
}

function aim(row) {
  target?.classList.remove("target");
  target = row;
  target?.classList.add("target");
  const names = { guest: carried?.textContent, room: row?.cells[0].textContent };
  help.textContent = row ? help.dataset.carrying.replace(/\{(guest|room)\}/g, (_, name) => names[name]) : usualHelp;
}

function pickUp(bar) {
  carried = bar;
  bar.classList.add("carried");
  aim(bar.closest("tr"));
}

function letGo() {
  if (!carried) return;
  carried.classList.remove("carried");
  carried = null;
  aim(null);
}

function drop() {
  if (target !== carried.closest("tr")) send(carried, "if_free", target);
  letGo();
}

const rowBeside = (row, key) => rows[rows.indexOf(row) + (key === "ArrowDown" ? 1 : -1)];

function neighbour(link, key) {
  const row = link.closest("tr");
  if (key === "ArrowLeft" || key === "ArrowRight") {
    const links = [...row.querySelectorAll("a")];
    return links[links.indexOf(link) + (key === "ArrowRight" ? 1 : -1)];
  }
  const x = link.getBoundingClientRect().left + 8;
  for (let next = rowBeside(row, key); next; next = rowBeside(next, key)) {
    const links = [...next.querySelectorAll("a")];
    if (links.length) return links.find((other) => other.getBoundingClientRect().right > x) ?? links.at(-1);
  }
}

// Returns whether the key was the chart's.
function press(link, key) {
  if (carried && (key === "ArrowUp" || key === "ArrowDown")) {
    aim(rowBeside(target, key) ?? target);
    target.cells[0].scrollIntoView({ block: "nearest", inline: "nearest" });
  } else if (carried && (key === "Enter" || key === " ")) drop();
  else if (carried && key === "Escape") letGo();
  else if (key.startsWith("Arrow")) neighbour(link, key)?.focus();
  else if (link.dataset.stay && key === " ") pickUp(link);
  else if (link.dataset.stay && key.toLowerCase() === "p") send(link, link.matches(".pinned") ? "unpin" : "pin");
  else return false;
  return true;
}

// A gap is one link, so it is pointed at the night under the pointer.
function pointAtNight(gap, x) {
  const box = gap.getBoundingClientRect();
  const nights = gap.parentElement.colSpan;
  const night = Math.max(0, Math.min(nights - 1, Math.floor(((x - box.left) / box.width) * nights)));
  const url = new URL(gap.href);
  gap.dataset.first ??= url.searchParams.get("check_in");
  const after = (days) => new Date(Date.parse(gap.dataset.first) + days * 86400000).toISOString().slice(0, 10);
  url.searchParams.set("check_in", after(night));
  url.searchParams.set("check_out", after(night + 1));
  gap.href = url;
  gap.ariaLabel ??= gap.title;
  gap.removeAttribute("title");
  gap.style.setProperty("--night", night);
}

function returnToLastMove() {
  const stay = location.hash.match(/^#stay-(\d+-\d+)$/)?.[1];
  if (!stay) return;
  chart.scrollTo(...JSON.parse(sessionStorage.getItem(SCROLL_KEY) ?? "[0, 0]"));
  [...chart.querySelectorAll(`[data-stay="${stay}"]`)].at(-1)?.focus();
}

if (chart) {
  chart.addEventListener("keydown", (event) => {
    const plain = !(event.ctrlKey || event.metaKey || event.altKey);
    if (plain && event.target.matches("a") && press(event.target, event.key)) event.preventDefault();
  });
  chart.addEventListener("focusout", (event) => event.target === carried && letGo());
  chart.addEventListener("dragstart", (event) => {
    if (event.target.dataset?.stay) pickUp(event.target);
    else event.preventDefault();
  });
  for (const name of ["dragenter", "dragover"]) {
    chart.addEventListener(name, (event) => {
      const row = event.target.closest("tr[data-unit]");
      if (!carried || !row) return;
      event.preventDefault();
      if (row !== target) aim(row);
    });
  }
  chart.addEventListener("drop", (event) => {
    event.preventDefault();
    if (carried) drop();
  });
  chart.addEventListener("dragend", letGo);
  for (const name of ["pointermove", "pointerdown"]) {
    chart.addEventListener(name, (event) => event.target.matches(".gap") && pointAtNight(event.target, event.clientX));
  }
  addEventListener("pagehide", () => sessionStorage.setItem(SCROLL_KEY, `[${chart.scrollLeft}, ${chart.scrollTop}]`));
  returnToLastMove();
}
