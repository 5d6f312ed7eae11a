// Keeps the two rows that are ticked for a comparison while the reader pages, sorts and searches.
// Without this, the two must be on one page.

const form = document.getElementById("ticked");
const list = form.querySelector("[data-rows]");
const boxes = document.querySelectorAll("input[form=ticked]");
const key = `ticked ${form.dataset.board}`;

const ticked = () => JSON.parse(sessionStorage.getItem(key)) ?? [];

// A third tick takes the place of the first.
function change({ value, checked, ariaLabel }) {
  const rows = ticked().filter((row) => row.id !== value);
  if (checked) rows.push({ id: value, name: ariaLabel });
  sessionStorage.setItem(key, JSON.stringify(rows.slice(-2)));
  show();
}

function listed(row) {
  const box = Object.assign(document.createElement("input"), { type: "checkbox", name: "row", value: row.id, checked: true });
  const label = document.createElement("label");
  label.append(box, " ", Object.assign(document.createElement("bdi"), { textContent: row.name }));
  box.addEventListener("change", () => {
    change(box);
    form.focus({ preventScroll: true });
  });
  return label;
}

function show() {
  const rows = ticked();
  for (const box of boxes) {
    box.checked = rows.some((row) => row.id === box.value);
    // The list sends the rows, in the order of ticking.
    box.name = "";
  }
  list.replaceChildren(...rows.map(listed));
  form.querySelector("button").disabled = rows.length < 2;
  form.querySelector("[aria-live]").textContent = ["Tick any two rows.", "Tick one more, on any page or in any search.", ""][rows.length];
}

show();
for (const box of boxes) box.addEventListener("change", () => change(box));
window.addEventListener("pageshow", show);
