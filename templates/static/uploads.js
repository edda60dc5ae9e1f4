// Sends a large form's file in parts, by tus, so that it outlasts a cut connection, a reload and a restart.
// The server lists a user's unfinished uploads, so the browser has nothing to remember. It builds on site.js.
"use strict";

const PART_BYTES = 8 * 2 ** 20;
const SILENT_SECONDS = 60; // a part that has not moved for this long is sent again
const fingerprintOf = (file) => `${file.size} ${file.lastModified} ${file.name}`;
const base64 = (text) => btoa(String.fromCharCode(...new TextEncoder().encode(text)));

// Resolves with the request, whose status is 0 if no answer came. fetch would report no upload progress.
function exchange(method, url, { headers = {}, body = null, onProgress, patient = false } = {}) {
  return new Promise((resolve) => {
    const request = new XMLHttpRequest();
    let watchdog;
    const watch = () => {
      clearTimeout(watchdog);
      if (!patient) watchdog = setTimeout(() => request.abort(), SILENT_SECONDS * 1000);
    };
    request.open(method, url);
    request.responseType = "json";
    for (const pair of Object.entries({ Accept: "application/json", ...headers })) request.setRequestHeader(...pair);
    request.upload.onprogress = ({ loaded, total }) => {
      watch();
      onProgress?.(loaded, total);
    };
    request.onloadend = () => {
      clearTimeout(watchdog);
      resolve(request);
    };
    watch();
    request.send(body);
  });
}

const tusHeaders = (form) => ({ "Tus-Resumable": "1.0.0", "X-CSRF-Token": form.elements.csrf_token.value });
const tusAddress = (form, id) => form.querySelector("[data-resume-at]").dataset.resumeAt + (id ? `/${id}` : "");
const purposeOf = (form) => new URL(form.action).pathname; // A phase's forms share one list of uploads.

function tus(form, method, id, { headers, ...options } = {}) {
  return exchange(method, tusAddress(form, id), { headers: { ...tusHeaders(form), ...headers }, ...options });
}

// A refused file stays on the server while its page is open, so that mending a field sends no byte again.
const refused = new Map(); // by form: the upload's id, and its file's fingerprint

async function discardRefused(form) {
  const { id } = refused.get(form) ?? {};
  refused.delete(form);
  if (id) await fetch(tusAddress(form, id), { method: "DELETE", headers: tusHeaders(form), keepalive: true }).catch(() => {});
}

const willPass = ({ status, response }) =>
  [0, 408, 502, 503, 504].includes(status) || ["wrong_offset", "too_many_uploads"].includes(response?.code);

// Goes on from where the server is. Returns the whole upload's `id`, or the request that `failed`.
async function sendRest(form, file) {
  const listed = await tus(form, "GET");
  if (listed.status !== 200) return { failed: listed };
  const fingerprint = base64(fingerprintOf(file));
  let upload = listed.response.items.find(({ metadata }) => metadata.fingerprint === fingerprint);
  if (!upload) {
    const metadata = `filename ${base64(file.name)},fingerprint ${base64(fingerprint)},form ${base64(purposeOf(form))}`;
    const begun = await tus(form, "POST", null, { headers: { "Upload-Length": file.size, "Upload-Metadata": metadata } });
    if (begun.status !== 201) return { failed: begun };
    upload = begun.response;
  }
  for (let offset = upload.offset; offset < file.size; ) {
    showProgress(form, offset, file.size);
    const sent = await tus(form, "PATCH", upload.id, {
      headers: { "Content-Type": "application/offset+octet-stream", "Upload-Offset": offset },
      body: file.slice(offset, offset + PART_BYTES),
      onProgress: (loaded) => showProgress(form, offset + loaded, file.size),
    });
    if (sent.status !== 204) return { failed: sent };
    offset = Number(sent.getResponseHeader("Upload-Offset"));
  }
  showProgress(form, file.size, file.size);
  return { id: upload.id };
}

// A browser cannot read a file that changed after it was chosen, and reports that as a broken connection.
const isReadable = (file) => file.slice(0, 1).arrayBuffer().then(() => true, () => false);

// Returns the last answer: the form's own, or a refusal.
async function sendInParts(form, file) {
  form.querySelector("[data-resume-at]").replaceChildren();
  const fingerprint = fingerprintOf(file);
  if (refused.get(form)?.fingerprint !== fingerprint) await discardRefused(form);
  refused.delete(form);
  for (let id, failed, fields; ; await pause(2)) {
    if (!id) ({ id, failed } = await sendRest(form, file));
    if (id) {
      fields ??= takeFields(form); // Only now, so that what was typed meanwhile goes along.
      fields.set("upload", id);
      failed = await exchange("POST", form.action, { body: fields, patient: true });
    }
    if (!willPass(failed)) {
      if (id && failed.status >= 400 && failed.status !== 401) refused.set(form, { id, fingerprint });
      return failed;
    }
    if (!id && !(await isReadable(file))) return { response: { detail: "The file has changed or moved. Choose it again." } };
    showStatus(form, failed.response?.detail ?? "No connection to the server. The upload goes on when it is back…");
  }
}

// A page cannot reopen a file by itself, so after a reload it asks for the same file again.
async function showUnfinished(form) {
  const isOurs = ({ metadata }) => [undefined, purposeOf(form)].includes(metadata.form); // A command names no form.
  const listed = (await tus(form, "GET")).response?.items ?? [];
  const notices = listed.filter((one) => one.offset < one.length && isOurs(one)).map(({ id, offset, length, metadata }) => {
    const notice = Object.assign(document.createElement("p"), { className: "notice" });
    const name = Object.assign(document.createElement("bdi"), { textContent: metadata.filename || "a file" });
    const discard = Object.assign(document.createElement("button"), { type: "button", className: "quiet small", textContent: "Discard" });
    discard.onclick = () => {
      sessionStorage.removeItem(STOPPED);
      tus(form, "DELETE", id).then(() => showUnfinished(form));
    };
    notice.append(`The server has ${byteSize(offset)} of the ${byteSize(length)} of `, name, ". Choose the same file to go on from there. ", discard);
    return notice;
  });
  if (form.querySelector("[data-sending]").hidden) form.querySelector("[data-resume-at]").replaceChildren(...notices);
}

for (const form of document.querySelectorAll("form:has([data-resume-at])")) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    event.stopPropagation(); // or site.js would also send it, in one request
    upload(form, sendInParts).then(() => showUnfinished(form));
  });
  addEventListener("pagehide", () => discardRefused(form));
  showUnfinished(form);
}
