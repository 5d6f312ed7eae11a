// Every page reads and works without this.

const pad = (number) => String(number).padStart(2, "0");
const localDay = (time) => `${time.getFullYear()}-${pad(time.getMonth() + 1)}-${pad(time.getDate())}`;
const localClock = (time) => `${pad(time.getHours())}:${pad(time.getMinutes())}`;

function localiseTimes() {
  const zones = new Intl.DateTimeFormat(undefined, { timeZoneName: "short" });
  for (const element of document.querySelectorAll("time[datetime]")) {
    const time = new Date(element.dateTime);
    const zone = zones.formatToParts(time).find((part) => part.type === "timeZoneName").value;
    element.textContent = "day" in element.dataset ? localDay(time) : `${localDay(time)} ${localClock(time)} ${zone}`;
  }
}

function localiseTimeFields() {
  const select = document.querySelector("select[name=zone]");
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  if (select?.value !== "UTC" || ![...select.options].some((option) => option.value === zone)) return;
  select.value = zone;
  for (const input of select.form.querySelectorAll("input[type=datetime-local]")) {
    const time = new Date(`${input.value}Z`);
    if (input.value) input.value = `${localDay(time)}T${localClock(time)}:${pad(time.getSeconds())}`;
  }
}

function addCopyButtons() {
  if (!navigator.clipboard) return;
  for (const block of document.querySelectorAll("pre[data-copy]")) {
    const button = Object.assign(document.createElement("button"), { type: "button", className: "plain small copy", textContent: "Copy" });
    button.addEventListener("click", async () => {
      await navigator.clipboard.writeText(block.textContent);
      button.textContent = "Copied";
    });
    block.before(button);
  }
}

// A menu that was changed and not sent would disagree with the table below it, also after Back.
function applyChoicesAtOnce() {
  for (const form of document.querySelectorAll("form[data-at-once]")) {
    form.addEventListener("change", (event) => event.target.matches("select") && form.submit());
    window.addEventListener("pageshow", (event) => event.persisted && form.reset());
  }
}

applyChoicesAtOnce();
localiseTimes();
localiseTimeFields();
addCopyButtons();
document.addEventListener("htmx:afterSwap", localiseTimes);
