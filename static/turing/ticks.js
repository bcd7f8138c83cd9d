// Narrows a long list of checkboxes to those whose label holds what is typed.

for (const box of document.querySelectorAll("[data-ticks] > [type=search]")) {
  box.addEventListener("input", () => {
    const wanted = box.value.trim().toLowerCase();
    for (const row of box.nextElementSibling.children) {
      row.hidden = !row.firstElementChild.textContent.toLowerCase().includes(wanted);
    }
  });
  box.addEventListener("keydown", (event) => event.key === "Enter" && event.preventDefault());
}
