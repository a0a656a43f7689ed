// A grid has one tab stop per row, and the arrow keys reach its cells.
document.addEventListener("keydown", (event) => {
  const row = event.target.closest?.(".run-grid tbody tr");
  if (!row || event.altKey || event.ctrlKey || event.metaKey) return;
  const links = (within) => [...(within?.querySelectorAll("a") ?? [])];
  const column = links(row).indexOf(event.target);
  const nearest = (other) => links(other)[column] ?? links(other).pop();
  const target = {
    ArrowLeft: links(row)[column - 1],
    ArrowRight: links(row)[column + 1],
    ArrowUp: nearest(row.previousElementSibling),
    ArrowDown: nearest(row.nextElementSibling),
  }[event.key];
  if (!target) return;
  event.preventDefault();
  target.focus();
});

// A link to a step opens in the drawer. hx-boost would also put its address in the history.
let opened;
document.addEventListener("click", (event) => {
  const link = event.target.closest("a");
  if (!link?.closest("[data-drawer]") || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  if (!link.closest("dialog")) opened = link.id;
  htmx.ajax("GET", link.href, { source: link, target: "#drawer" });
});
// A cell may have been replaced while its drawer was open, so it is found again by its id.
document.addEventListener("close", () => opened && document.getElementById(opened)?.focus(), true);

// A comparison takes two runs, so a third tick releases the oldest.
const ticked = [];
document.addEventListener("change", ({ target }) => {
  if (target.getAttribute("form") !== "comparing") return;
  target.checked ? ticked.push(target) : ticked.splice(0, Infinity, ...ticked.filter((box) => box !== target));
  if (ticked.length > 2) ticked.shift().checked = false;
});
