// Every page works without this. It adds local times, upload progress and live status.
"use strict";

const byteSize = (bytes) => (bytes < 2 ** 17 ? `${Math.ceil(bytes / 2 ** 10)} KiB` : `${(bytes / 2 ** 20).toFixed(1)} MiB`);
const pause = (seconds) => new Promise((resume) => setTimeout(resume, seconds * 1000));

function timeLeft(moment) {
  const seconds = Math.floor((moment - Date.now()) / 1000);
  if (seconds < 0) return "";
  const [days, hours, minutes] = [seconds / 86400, (seconds / 3600) % 24, (seconds / 60) % 60].map(Math.floor);
  if (days) return `, in ${days} d ${hours} h`;
  return hours ? `, in ${hours} h ${minutes} min` : `, in ${minutes} min ${seconds % 60} s`;
}

function showLocalTimes(selector) {
  for (const time of document.querySelectorAll(selector)) {
    const moment = new Date(time.dateTime);
    const utc = (time.dataset.utc ??= time.textContent);
    const local = moment.toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });
    const both = moment.getTimezoneOffset() ? `${local} your time (${utc})` : utc;
    time.textContent = both + ("countdown" in time.dataset ? timeLeft(moment) : "");
  }
}

function acceptDrops(zone) {
  const input = zone.querySelector("input");
  zone.addEventListener("dragover", (event) => {
    event.preventDefault();
    zone.classList.add("over");
  });
  zone.addEventListener("dragleave", () => zone.classList.remove("over"));
  zone.addEventListener("drop", (event) => {
    event.preventDefault();
    zone.classList.remove("over");
    if (input.disabled) return;
    const { files, items } = event.dataTransfer;
    if (files.length !== 1 || items[0].webkitGetAsEntry()?.isDirectory) {
      showFault(input.form, "Drop one file. To send a folder, zip it first.");
    } else {
      input.files = files;
      showFault(input.form, "");
    }
  });
}

function showFault(form, message) {
  const fault = form.querySelector("[data-fault]");
  fault.textContent = message;
  fault.hidden = !message;
}

function showFaultWithLink(form, message, textContent, href) {
  showFault(form, `${message} `);
  form.querySelector("[data-fault]").append(Object.assign(document.createElement("a"), { textContent, href }));
}

function showStatus(form, text) {
  form.querySelector("[data-sending] span").textContent = text;
}

function showProgress(form, sent, size) {
  form.querySelector("progress").value = size ? sent / size : 1;
  showStatus(form, sent < size ? `${byteSize(sent)} of ${byteSize(size)}` : "Checking…");
}

// Reads the form and locks it, because nothing that is typed from now on would be sent.
function takeFields(form) {
  const fields = new FormData(form);
  for (const control of form.elements) control.disabled = true;
  return fields;
}

function sendWhole(form, file) {
  const fields = takeFields(form);
  fields.set("file", file);
  const lost = "The connection broke before the server answered. Send the same file again: it cannot count twice.";
  return new Promise((resolve) => {
    const request = new XMLHttpRequest(); // fetch reports no upload progress
    request.open("POST", form.action);
    request.setRequestHeader("Accept", "application/json");
    request.responseType = "json";
    request.upload.onprogress = ({ loaded, total }) => showProgress(form, loaded, total);
    request.onloadend = () => resolve(request.status ? request : { response: { detail: lost } });
    request.send(fields);
  });
}

// Leaving the page stops an upload. So the browser asks first, and later pages in this tab lead back to it.
const STOPPED = "stopped upload";
const isSending = () => Boolean(document.querySelector("form[aria-busy=true]"));
addEventListener("beforeunload", (event) => isSending() && event.preventDefault());
addEventListener("pagehide", () => isSending() && sessionStorage.setItem(STOPPED, location.pathname + location.search));

function showWayBack() {
  const href = sessionStorage.getItem(STOPPED);
  if (!href || href === location.pathname + location.search) return;
  const notice = Object.assign(document.createElement("p"), { className: "notice warn", role: "status" });
  const link = Object.assign(document.createElement("a"), { textContent: "Go back to the upload", href });
  const dismiss = Object.assign(document.createElement("button"), { className: "quiet small", textContent: "Dismiss" });
  dismiss.onclick = () => {
    sessionStorage.removeItem(STOPPED);
    notice.remove();
  };
  notice.append("You left a page while it was sending a file. ", link, " ", dismiss);
  document.querySelector("main > .page")?.prepend(notice);
}

// Shows the bar while `send(form, file)` runs, and then acts on the answer that it returns.
async function upload(form, send) {
  const [file, limit] = [form.elements.file.files[0], Number(form.dataset.maxBytes)];
  if (file.size > limit) return showFault(form, `This file has ${byteSize(file.size)}; the limit is ${byteSize(limit)}.`);

  const sending = form.querySelector("[data-sending]");
  const unlock = () => {
    sending.hidden = true;
    for (const control of form.elements) control.disabled = false;
  };
  showFault(form, "");
  sending.hidden = false;
  for (const control of form.querySelectorAll("button, [type=file]")) control.disabled = true;
  form.ariaBusy = "true";
  const { status, response } = await send(form, file);
  form.ariaBusy = null;
  sessionStorage.removeItem(STOPPED);
  if (response?.location && form.dispatchEvent(new Event("uploaded", { bubbles: true, cancelable: true }))) {
    addEventListener("pagehide", unlock); // Back may restore this page.
    return location.assign(response.location);
  }
  unlock();
  if (response?.location) return showFaultWithLink(form, "The server has taken the file.", "Go on", response.location);
  if (response?.consequences) return askToGoAhead(form, send, response.consequences);
  if (status !== 401) {
    form.dispatchEvent(new Event("refused", { bubbles: true }));
    return showFault(form, response?.detail ?? "The server could not take the file. Try again shortly.");
  }
  const login = `/login?${new URLSearchParams({ next: location.pathname })}`;
  showFaultWithLink(form, "You are no longer logged in, so the file was not taken.", "Log in again", login);
}

// Lists what an upload would show or drop, with a button that sends it again, confirmed.
function askToGoAhead(form, send, consequences) {
  const button = Object.assign(document.createElement("button"), { type: "button", className: "danger small", textContent: "Go ahead" });
  button.onclick = async () => {
    const unconfirmed = form.action;
    form.action += "&confirm=true";
    await upload(form, send);
    form.action = unconfirmed;
  };
  showFault(form, `Nothing has changed yet. ${consequences.join(" ")} `);
  form.querySelector("[data-fault]").append(button);
  form.addEventListener("change", () => showFault(form, ""), { once: true }); // The question was about that file.
}

async function redraw() {
  const response = await fetch(location.href);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const live = page.getElementById("live");
  if (!live) throw new Error("the page is not to be had just now");
  document.getElementById("live").replaceWith(live);
  document.title = page.title;
  document.getElementById("announcer").textContent = page.title;
  live.dispatchEvent(new Event("redrawn", { bubbles: true }));
}

async function watchSubmission() {
  let etag = '"none"';
  for (let live; (live = document.querySelector("[data-watch]")); ) {
    try {
      const response = await fetch(`${live.dataset.watch}?wait=5`, { headers: { "If-None-Match": etag } });
      if (response.status === 304) continue;
      if (response.status === 401 || response.status === 404) return location.reload();
      if (!response.ok) throw new Error(response.statusText);
      const submission = await response.json();
      live.querySelector("progress").value = submission.progress;
      live.querySelector("[data-position]")?.replaceChildren(submission.queue_position ?? "");
      if (submission.status !== live.dataset.status) await redraw();
      etag = response.headers.get("ETag");
    } catch {
      await pause(2); // the server may be restarting
    }
  }
}

// A secret is shown in the answer to a POST, so reloading that page would make another.
function forgetPost() {
  const secret = document.querySelector("[data-reload-at]");
  if (secret) history.replaceState(null, "", secret.dataset.reloadAt);
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.dataset.confirm && !confirm(form.dataset.confirm)) return event.preventDefault();
  if ("upload" in form.dataset) {
    event.preventDefault();
    upload(form, sendWhole);
  }
});
document.querySelectorAll(".dropzone").forEach(acceptDrops);
showLocalTimes("time");
document.addEventListener("redrawn", () => showLocalTimes("time"));
setInterval(showLocalTimes, 1000, "time[data-countdown]");
forgetPost();
showWayBack();
watchSubmission();
