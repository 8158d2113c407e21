// Send what the user did, one request at a time, and show the page that comes back.
// All numbers and words come from the server.

import { isEdited, morphChildren } from "./morph.js";

const page = document.getElementById("page");
const { base, clash, dropped } = document.body.dataset;
const token = new URLSearchParams(location.search).get("token");
const POLL_MILLISECONDS = 1000;

let view = JSON.parse(sessionStorage.getItem(base) ?? "{}"); // what this tab is looking at
let shown = {}; // the last reply
let queue = Promise.resolve(), queued = 0, waiting = null;

function post(action, values, signal) {
  return fetch(`${base}/${action}`, {
    method: "POST",
    headers: { Authorization: `Bearer ${token}` },
    body: JSON.stringify({ revision: shown.revision, view, values }),
    signal,
  });
}

export const isBusy = () => queued > 0;

// Do an action. If it is refused, the reason appears at `source`.
export function act(action, values = {}, source = null) {
  waiting?.abort();
  queued += 1;
  page.ariaBusy = "true";
  const typed = fieldsOf(source).map((field) => [field, field.value]);
  // A box for new things is emptied at once, so that the next can be typed while this one goes.
  if (source?.matches(".adder")) for (const [field] of typed) field.value = "";
  const button = source?.closest("button");
  if (button) button.ariaBusy = "true";
  queue = queue
    .then(() => send(action, values, source, typed))
    .catch(goOffline)
    .finally(() => {
      if (button) button.ariaBusy = null;
      if (!--queued) waitForTheRest();
    });
}

async function send(action, values, source, typed) {
  const isAdder = source?.matches(".adder");
  const response = await post(action, values);
  const reply = await response.json();
  if (response.status === 401) throw new Error(reply.error);
  if (!response.ok) {
    if (response.status === 409) show(await (await post("look", {})).json());
    if (isAdder) for (const [field, text] of typed) field.value ||= text;
    return refuse(source, reply.error);
  }
  if (!isAdder) for (const [field, text] of typed) field.defaultValue = text; // no longer an edit
  if (action !== "look") clearRefusals(source);
  show(reply);
}

// Ask for each slow answer in turn. The next action cancels this.
async function waitForTheRest() {
  const { signal } = (waiting = new AbortController());
  try {
    while (shown.isComplete === false) {
      const response = await post("wait", {}, signal);
      const reply = await response.json();
      if (signal.aborted) return;
      if (!response.ok) {
        refuse(null, reply.error);
        break;
      }
      show(reply);
    }
  } catch {
    if (signal.aborted) return;
    goOffline();
  }
  page.ariaBusy = "false";
}

function show(reply) {
  const focused = document.activeElement, region = focused.closest("[tabindex='-1']");
  shown = reply;
  sessionStorage.setItem(base, JSON.stringify((view = reply.view)));
  document.title = reply.title;
  document.body.classList.remove("offline");
  const model = document.createElement("template");
  model.innerHTML = reply.html;
  for (const link of model.content.querySelectorAll("a[href^='/']")) link.href = link.getAttribute("href") + location.search;
  const refusals = [...page.querySelectorAll("form.auto > .refusal")];
  morphChildren(page, model.content, (field) => {
    refuse(field.form, `${clash} ${field.defaultValue}`).classList.add("clash");
  });
  for (const gone of refusals) {
    if (gone.parentElement?.isConnected === false) refuse(null, `${dropped} ${gone.textContent}`);
  }
  page.dispatchEvent(new CustomEvent("shown", { detail: reply }));
  const target = document.getElementById(reply.focus) ?? (focused.isConnected ? focused : region);
  if (target !== document.activeElement) target?.focus({ preventScroll: !reply.focus });
}

const fieldsOf = (source) => [...(source?.elements ?? [])].filter(isEdited);
const placeOf = (source) =>
  (source?.isConnected && source.closest("[data-place]")) || document.getElementById("messages");

function refuse(source, message) {
  clearRefusals(source);
  const refusal = Object.assign(document.createElement("p"), { className: "refusal", role: "alert" });
  refusal.textContent = message;
  placeOf(source).append(refusal);
  refusal.scrollIntoView({ block: "nearest", inline: "nearest" });
  return refusal;
}

// A refusal stays for as long as the text that it is about.
export function clearRefusals(source) {
  for (const refusal of document.querySelectorAll(".refusal")) {
    const place = refusal.parentElement;
    const isAboutText = [...place.querySelectorAll("input, textarea")].some(isEdited);
    if (place === placeOf(source) || !isAboutText) refusal.remove();
  }
}

function goOffline() {
  document.body.classList.add("offline");
}

export async function download(name, source) {
  source.ariaBusy = "true";
  try {
    await queue;
    const response = await post("download", { name });
    if (!response.ok) return void refuse(null, (await response.json()).error);
    const href = URL.createObjectURL(await response.blob());
    Object.assign(document.createElement("a"), { href, download: name }).click();
    URL.revokeObjectURL(href);
  } catch {
    goOffline();
  } finally {
    source.ariaBusy = null;
  }
}

// Take up what a text editor or another tab has done.
async function poll() {
  try {
    const response = await post("revision", {});
    if (!response.ok) throw new Error();
    const { revision } = await response.json();
    document.body.classList.remove("offline");
    if (revision !== shown.revision && !queued) act("look");
  } catch {
    goOffline();
  }
  setTimeout(poll, POLL_MILLISECONDS);
}

act("look");
setTimeout(poll, POLL_MILLISECONDS);
