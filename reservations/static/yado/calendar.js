// Drag across the grid, or pick one cell and shift-pick another, to fill in the form for those nights.
for (const form of document.querySelectorAll("form#rooms, form#dinners")) {
  const name = form.getAttribute("id");
  const cells = [...document.querySelectorAll(`.month [data-form=${name}] a[data-night]`)];
  const first = form.elements[`${name}-first_night`];
  const last = form.elements[`${name}-last_night`];
  const boxes = (field) => [...form.querySelectorAll(`input[name="${name}-${field}"]`)];
  let anchor = null;
  let dragging = false;

  const showPicked = () => {
    const offers = boxes("offers").filter((box) => box.checked).map((box) => box.value);
    const days = boxes("weekdays").map((box) => box.checked);
    for (const cell of cells) {
      const night = cell.dataset.night;
      const weekday = (new Date(night).getUTCDay() + 6) % 7;
      const picked =
        offers.includes(cell.closest("tr").dataset.offer) &&
        first.value !== "" && first.value <= night && night <= last.value &&
        (days[weekday] || !days.includes(true));
      cell.classList.toggle("picked", picked);
    }
  };

  const pickTo = (cell) => {
    [first.value, last.value] = [anchor.dataset.night, cell.dataset.night].sort();
    const ends = [anchor, cell].map((each) => each.closest("tr").sectionRowIndex);
    const rows = [...cell.closest("tbody").rows].slice(Math.min(...ends), Math.max(...ends) + 1);
    for (const box of boxes("offers")) box.checked = rows.some((row) => row.dataset.offer === box.value);
    showPicked();
  };

  const pick = (cell, extend) => {
    if (!extend || !anchor) anchor = cell;
    pickTo(cell);
  };

  for (const cell of cells) {
    cell.addEventListener("mousedown", (event) => {
      if (event.button !== 0) return;
      event.preventDefault();
      dragging = true;
      pick(cell, event.shiftKey);
    });
    cell.addEventListener("mouseenter", () => dragging && pickTo(cell));
    cell.addEventListener("click", (event) => {
      event.preventDefault();
      const byKeyboard = event.detail === 0;
      if (byKeyboard) pick(cell, event.shiftKey);
    });
  }
  document.addEventListener("mouseup", () => {
    if (dragging) form.querySelector("input[type=text]").focus({ preventScroll: true });
    dragging = false;
  });
  form.addEventListener("input", showPicked);
  showPicked();
}

// Sideways only: the page stays at its top, where the messages are.
const today = document.querySelector(".month [aria-current=date]");
if (today) today.closest(".scroll").scrollLeft = today.offsetLeft - innerWidth / 2;
document.querySelector("form.card .errorlist")?.scrollIntoView({ block: "nearest" });
