// The matrix: its switches, its ticks, and arrow keys between cells.

document.addEventListener("click", ({ target }) => {
  if (!target.matches("button.t-cell")) return;
  htmx.ajax("POST", target.closest("table").dataset.switch, {
    source: target,
    target: "#said",
    values: {
      chosen: target.closest("tr").dataset.instance,
      column: target.value,
      to: target.ariaChecked === "true" ? "off" : "on",
    },
  });
});

document.addEventListener("change", ({ target }) => {
  if (target.id !== "tick-all") return;
  for (const tick of document.querySelectorAll("#grid [name=chosen]")) tick.checked = target.checked;
});

document.addEventListener("keydown", (event) => {
  const step = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] }[event.key];
  if (!step || !event.target.matches("button.t-cell")) return;
  event.preventDefault();
  const { rows } = event.target.closest("table");
  let cell = event.target.closest("td");
  do cell = rows[cell.parentElement.rowIndex + step[0]]?.cells[cell.cellIndex + step[1]];
  while (cell && !cell.querySelector("button"));
  cell?.querySelector("button").focus();
});

// Drawing the grid again must not move it.
{
  let place;
  const heatmap = () => document.querySelector(".t-heatmap");
  document.addEventListener("htmx:beforeSwap", () => (place = [heatmap()?.scrollLeft, heatmap()?.scrollTop]));
  document.addEventListener("htmx:afterSwap", () => heatmap()?.scrollTo(...place));
}
