const form = document.querySelector("form");
const entries = [...document.querySelectorAll("[data-entry]")].map((element) => ({
  element,
  text: `${element.dataset.entry} ${element.textContent}`.toLowerCase(),
}));

function filter() {
  const words = form.words.value.toLowerCase().split(/\s+/);
  for (const { element, text } of entries) {
    const isFine = element.classList.contains("placed");
    element.hidden = (form.trouble.checked && isFine) || !words.every((word) => text.includes(word));
  }
  const rows = entries.filter(({ element }) => element.matches("tr"));
  const shown = rows.filter(({ element }) => !element.hidden);
  form.querySelector("output").value = shown.length < rows.length ? `${shown.length} of ${rows.length} rows` : "";
}

form.addEventListener("input", filter);
form.addEventListener("submit", (event) => event.preventDefault());
form.hidden = false;
filter();
