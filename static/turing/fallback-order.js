// Keeps an empty dropdown at the end of an agent's instances, for the next fallback.

for (const list of document.querySelectorAll("[data-fallback-order]")) {
  list.addEventListener("change", () => {
    if (!list.lastElementChild.querySelector("select").value) return;
    const place = list.lastElementChild.cloneNode(true);
    const select = place.querySelector("select");
    select.removeAttribute("id");
    select.ariaLabel = `Fallback ${list.children.length}`;
    select.options[0].text = "No fallback";
    select.value = "";
    list.append(place);
  });
}
