// Every page reads and works without this.

const pad = (number) => String(number).padStart(2, "0");
const localDay = (time) => `${time.getFullYear()}-${pad(time.getMonth() + 1)}-${pad(time.getDate())}`;
const localClock = (time) => `${pad(time.getHours())}:${pad(time.getMinutes())}`;

// A time as messages write it. Users' own text and code are left alone.
const IN_UTC = /\b(\d{4}-\d\d-\d\d) (\d\d:\d\d)(:\d\d)? UTC\b/g;
const VERBATIM = "bdi, code, pre, textarea, time, div.prose, div.card";

function localiseTimes() {
  const zones = new Intl.DateTimeFormat(undefined, { timeZoneName: "short" });
  const local = (time, seconds = "") => {
    const zone = zones.formatToParts(time).find((part) => part.type === "timeZoneName").value;
    return `${localDay(time)} ${localClock(time)}${seconds} ${zone}`;
  };
  for (const element of document.querySelectorAll("time[datetime]")) {
    const time = new Date(element.dateTime);
    element.textContent = "day" in element.dataset ? localDay(time) : local(time);
  }
  const texts = document.createTreeWalker(document.querySelector("main"), NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    const text = texts.currentNode;
    if (!text.data.includes(" UTC") || text.parentElement.closest(VERBATIM)) continue;
    text.data = text.data.replace(IN_UTC, (written, day, clock, seconds) => {
      const time = new Date(`${day}T${clock}Z`);
      return isNaN(time) ? written : local(time, seconds);
    });
  }
}

// A page that waits replaces a part of itself, which would drop the keyboard's place in that part.
function keepFocusWhilePolling() {
  const nameOf = (element) => [element.tagName, element.getAttribute("href"), element.ariaLabel].join();
  let last, focused;
  document.addEventListener("htmx:beforeSwap", ({ detail }) => {
    const part = new DOMParser().parseFromString(detail.serverResponse, "text/html").getElementById(detail.target.id)?.outerHTML;
    if (part === last) detail.shouldSwap = false;
    last = part;
    focused = detail.target.contains(document.activeElement) && nameOf(document.activeElement);
  });
  document.addEventListener("htmx:afterSwap", ({ target }) => {
    if (!focused) return;
    const again = [...target.querySelectorAll("a, button, summary, [tabindex]")].find((each) => nameOf(each) === focused);
    if (!again) target.tabIndex = -1;
    (again ?? target).focus({ preventScroll: true });
  });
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
keepFocusWhilePolling();
document.addEventListener("htmx:afterSwap", localiseTimes);
