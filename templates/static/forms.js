// Every form works without this. It keeps one form's text from being lost to another's button.

const TEXT = "textarea, select, input[type=text], input[type=url]";
const LOSE_CHANGES = "Another form on this page has changes that are not saved. Go on, and lose them?";
const addressOf = (form) => new URL(form.getAttribute("action") ?? "", location.href);

function isEdited(field) {
  if (!field.name || ["hidden", "password", "file", "submit"].includes(field.type)) return false;
  if (field.type === "checkbox" || field.type === "radio") return field.checked !== field.defaultChecked;
  if (field.options) return field.selectedIndex !== Math.max([...field.options].findIndex((one) => one.defaultSelected), 0);
  return field.value !== field.defaultValue;
}

// Only forms that someone has typed in count, since a browser tidies some values by itself.
const typedIn = new WeakSet();
document.addEventListener("input", ({ target }) => target.form && typedIn.add(target.form));

function hasUnsavedText(form) {
  if (form.getAttribute("method") !== "post") return false; // `form.method` may be a field of that name
  const refused = document.querySelector(".page > [role=alert]") && form.querySelector("[aria-invalid]");
  return Boolean(refused) || (typedIn.has(form) && [...form.elements].some(isEdited));
}

// The same file gets the same key, so that sending it again finds its submission. Another gets its own.
function keyByFile(form) {
  const [address, file] = [addressOf(form), form.elements.file?.files?.[0]];
  if (!file || !address.searchParams.has("form_key")) return;
  address.searchParams.set("form_key", `${form.elements.form_key.value}-${file.size}-${file.lastModified}`);
  form.action = address;
}

// This captures, so that it runs before the script that sends an upload.
document.addEventListener("submit", (event) => {
  const loses = [...document.forms].some((form) => form !== event.target && hasUnsavedText(form));
  if (loses && !confirm(LOSE_CHANGES)) {
    event.preventDefault();
    return event.stopPropagation();
  }
  keyByFile(event.target);
  typedDuringUpload.clear();
}, true);

// An upload leaves the page when it ends, and that can be minutes after the question above.
const typedDuringUpload = new Set();
document.addEventListener("input", ({ target }) => target.form && typedDuringUpload.add(target.form));
document.addEventListener("uploaded", (event) => {
  const loses = [...typedDuringUpload].some((form) => form !== event.target && hasUnsavedText(form));
  if (loses && !confirm(`The file was sent. ${LOSE_CHANGES}`)) event.preventDefault();
});

// What is typed into an upload form waits in this tab until the file is taken, through a reload or a log-in.
const draftKey = (form) => `draft ${form.elements.form_user?.value} ${addressOf(form).pathname}`;

function keepDraft({ target }) {
  const form = target.closest("form[data-upload]");
  if (!form) return;
  const edited = [...form.querySelectorAll(TEXT)].filter(isEdited);
  sessionStorage.setItem(draftKey(form), JSON.stringify(edited.map((field) => [field.name, field.value])));
}

function restoreDraft(form) {
  for (const [name, value] of JSON.parse(sessionStorage.getItem(draftKey(form))) ?? []) {
    const field = form.elements[name]; // The organizers may have changed their questions meanwhile.
    if (field && (!field.options || [...field.options].some((option) => option.value === value))) field.value = value;
  }
}

document.querySelectorAll("form[data-upload]").forEach(restoreDraft);
document.addEventListener("input", keepDraft);
document.addEventListener("submit", keepDraft, true);
document.addEventListener("uploaded", ({ target }) => sessionStorage.removeItem(draftKey(target)));

// Some fields matter for only one value of a select. Back restores that value without a `change` event.
for (const part of document.querySelectorAll("fieldset[data-shown-by]")) {
  const select = part.form.elements[part.dataset.shownBy];
  const update = () => (part.hidden = select.value !== part.dataset.shownFor);
  select.addEventListener("change", update);
  addEventListener("pageshow", () => setTimeout(update));
  update();
}

// A page that Back restores holds keys that were used, and a button pressed there is meant anew.
addEventListener("pageshow", ({ persisted }) => {
  if (!persisted) return;
  for (const key of document.querySelectorAll("[name=form_key]")) key.value = crypto.getRandomValues(new Uint32Array(5)).join("-");
});
