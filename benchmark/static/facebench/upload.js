// For a form marked data-upload: takes a dropped file, shows progress, and keeps the file through a refusal.
// Without this, the form is sent as any other.

const uploadForm = () => document.querySelector("form[data-upload]");
const fileField = (form) => form.querySelector("input[type=file]");
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
const inMegabytes = (bytes) => `${(bytes / 1e6).toFixed(1)} MB`;
// A browser gives the same error for both causes.
const NOT_SENT = "The file did not get through. If it has changed since you chose it, choose it again. If the connection broke, just send it again: it will not count twice.";
let underWay = null;

function clearAlert(form) {
  for (const old of form.querySelectorAll("[role=alert]")) old.remove();
}

function point(element) {
  element.tabIndex = -1;
  element.focus();
}

function alertOn(form, text) {
  clearAlert(form);
  const notice = make("p", { className: "notice error", role: "alert", textContent: text });
  form.prepend(notice);
  localiseTimes();
  point(notice);
}

function fits(form) {
  const { files, dataset } = fileField(form);
  const tooLarge = [...files].some((file) => file.size > Number(dataset.limit ?? Infinity));
  tooLarge ? alertOn(form, dataset.over) : clearAlert(form);
  return !tooLarge;
}

function markDropZone(form) {
  const field = fileField(form);
  field.parentElement.classList.add("drop");
  field.after(make("small", { textContent: `Or drop ${field.multiple ? "files" : "a file"} on this page.` }));
}

function takeDrops() {
  const highlight = (on) => fileField(uploadForm()).parentElement.classList.toggle("over", on);
  const holdsFiles = (event) => event.dataTransfer.types.includes("Files");
  document.addEventListener("dragover", (event) => holdsFiles(event) && (event.preventDefault(), highlight(true)));
  document.addEventListener("dragleave", () => highlight(false));
  document.addEventListener("drop", (event) => {
    if (!holdsFiles(event)) return;
    event.preventDefault();
    highlight(false);
    const form = uploadForm();
    const { files, items } = event.dataTransfer;
    if (underWay) return;
    if ([...items].some((item) => item.webkitGetAsEntry()?.isDirectory)) return alertOn(form, "That is a folder. Zip it, and drop the zip.");
    if (files.length > 1 && !fileField(form).multiple) return alertOn(form, "Drop one file. Several go in as one zip.");
    fileField(form).files = files;
    if (fits(form)) fileField(form).focus();
  });
}

// The answer is the form with its errors, or another page with a message.
function showRefusal(form, request) {
  const page = new DOMParser().parseFromString(request.responseText, "text/html");
  const again = page.querySelector("form[data-upload]");
  if (again?.querySelector(".errorlist")) {
    fileField(again).files = fileField(form).files;
    // With what stands around it, such as the quota that is left.
    const part = (each) => each.closest("section") ?? each;
    part(form).replaceWith(part(again));
    markDropZone(again);
    localiseTimes();
    return point(again.querySelector(".errorlist"));
  }
  if (again) form.elements.csrfmiddlewaretoken.value = again.elements.csrfmiddlewaretoken.value;
  const message = page.querySelector("main :is([role=alert], .notice.warning, .lead)")?.textContent;
  alertOn(form, message ?? `The server did not take the file (status ${request.status}). Try again in a moment.`);
}

function send(form, button) {
  const request = (underWay = new XMLHttpRequest());
  const data = new FormData(form, button);
  const bar = make("progress", { ariaLabel: "Upload" });
  const words = make("span", { textContent: "Sending." });
  const cancel = make("button", { type: "button", className: "plain small", textContent: "Cancel", onclick: () => request.abort() });
  const panel = make("p", { className: "row" });
  panel.append(bar, words, cancel);
  form.append(panel);
  panel.scrollIntoView({ block: "nearest" });
  const finish = () => {
    underWay = null;
    panel.remove();
  };

  request.upload.onprogress = ({ loaded, total }) => {
    Object.assign(bar, { max: total, value: loaded });
    words.textContent = `Sent ${inMegabytes(loaded)} of ${inMegabytes(total)}.`;
  };
  // From here on the server goes on, whatever the browser does.
  request.upload.onload = () => {
    cancel.remove();
    bar.removeAttribute("value");
    words.textContent = "Sent. The server is storing it.";
  };
  request.onload = () => {
    const next = request.getResponseHeader("Location");
    if (!next) return finish(), showRefusal(form, request);
    window.addEventListener("pageshow", finish, { once: true });
    location.assign(next);
  };
  request.onerror = () => (finish(), alertOn(form, NOT_SENT));
  request.onabort = () => (finish(), button?.focus());
  request.open("POST", form.action);
  request.setRequestHeader("X-Facebench-Upload", "1");
  request.send(data);
}

markDropZone(uploadForm());
takeDrops();
document.addEventListener("change", ({ target }) => target.matches("[data-upload] [type=file]") && fits(target.form));
document.addEventListener("submit", (event) => {
  if (!event.target.matches("[data-upload]")) return;
  event.preventDefault();
  if (!underWay && fits(event.target)) send(event.target, event.submitter);
});
