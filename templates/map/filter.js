const form = document.querySelector("form");

// A row is found by its own names, and by the nodes that take it.
function namesOf(element) {
  const heads = element.closest("table")?.querySelectorAll(".nodes") ?? [];
  const cells = [...element.querySelectorAll("[data-nodes]")];
  const nodes = cells.map((cell, at) => (cell.classList.contains("no") ? "" : heads[at].dataset.words));
  return [element.dataset.entry, ...nodes].join(" ").toLowerCase();
}

const entries = [...document.querySelectorAll("[data-entry]")].map((element) => ({ element, names: namesOf(element) }));

function filter() {
  const typed = form.words.value.toLowerCase().split(/\s+/).filter(Boolean);
  const starts = typed.map((word) => new RegExp(`(^|[^a-z0-9])${word.replace(/[^a-z0-9]/g, "\\$&")}`));
  for (const { element, names } of entries) {
    const isFine = !element.classList.contains("trouble");
    element.hidden = (form.trouble.checked && isFine) || !starts.every((start) => start.test(names));
  }
  const rows = entries.filter(({ element }) => element.matches("tr"));
  const shown = rows.filter(({ element }) => !element.hidden);
  form.querySelector("output").value = shown.length < rows.length ? `${shown.length} of ${rows.length} rows` : "";
  history.replaceState({ words: form.words.value, trouble: form.trouble.checked }, "");
}

form.addEventListener("input", filter);
form.addEventListener("submit", (event) => event.preventDefault());
addEventListener("hashchange", filter);
addEventListener("pageshow", () => {
  form.words.value = history.state?.words ?? form.words.value;
  form.trouble.checked = history.state?.trouble ?? form.trouble.checked;
  filter();
});
addEventListener("beforeprint", () => document.querySelectorAll("details").forEach((each) => (each.open = true)));
form.hidden = false;
