// Buttons, forms and keys. An element names its action in `data-do`; a button's values are its
// other data attributes, and a form's are its fields.

import { isEdited } from "./morph.js";
import { act, clearRefusals, download, isBusy } from "./requests.js";
import "./pointer.js";

document.addEventListener("click", ({ target }) => {
  for (const menu of document.querySelectorAll(".menu[open]")) {
    if (!menu.contains(target)) menu.open = false;
  }
  const button = target.closest("button[data-do]");
  // An edit that is still on its way may be about to enable the button, as it does Save.
  if (!button || (button.ariaDisabled === "true" && !isBusy())) return;
  const { do: action, key, ...values } = button.dataset;
  if (action === "download") download(values.name, button);
  else act(action, values, button);
});

// Of the fields that hold the model's values, only those that were changed are sent.
function submit(form) {
  const values = Object.fromEntries(new FormData(form));
  if (form.dataset.do === "set_fields") {
    const isChanged = (field) => isEdited(field) || field.selectedOptions?.[0].defaultSelected === false;
    const fields = [...form.querySelectorAll("[data-field]")].filter(isChanged);
    values.ids = fields.map((field) => field.dataset.field);
    values.texts = fields.map((field) => field.value);
  }
  form.isSent = true;
  act(form.dataset.do, values, form);
}

document.addEventListener("submit", (event) => {
  event.preventDefault();
  submit(event.target);
});

// A form with no button of its own goes when a choice is made, or when the focus leaves it.
document.addEventListener("change", ({ target }) => {
  if (target.matches("form.auto select")) submit(target.form);
});

document.addEventListener("focusout", ({ target, relatedTarget }) => {
  const form = target.closest("form.auto");
  if (!form || form.contains(relatedTarget) || !document.hasFocus()) return;
  const isChanged = [...form.elements].some(isEdited);
  if (isChanged && !form.querySelector(".clash") && !form.isSent) submit(form);
});
document.addEventListener("input", ({ target }) => target.form && (target.form.isSent = false));

document.addEventListener("keydown", (event) => {
  const { target, key } = event, isTyping = target.matches("input, textarea");
  const press = (id) => {
    event.preventDefault();
    document.getElementById(id)?.click();
  };
  const command = event.ctrlKey || event.metaKey ? key.toLowerCase() : "";
  if (command === "s") {
    if (isEdited(target) && target.form.matches(".auto")) target.form.requestSubmit();
    event.preventDefault();
    if (document.getElementById("save")) act("save");
  } else if ((command === "z" || command === "y") && !isEdited(target)) {
    press(command === "y" || event.shiftKey ? "redo" : "undo");
  } else if (key === "Enter" && target.matches("form.auto input")) {
    event.preventDefault();
    target.form.requestSubmit();
    moveInGrid(target, "nextElementSibling");
  } else if ((key === "ArrowDown" || key === "ArrowUp") && target.matches(".grid input")) {
    event.preventDefault();
    moveInGrid(target, key === "ArrowUp" ? "previousElementSibling" : "nextElementSibling");
  } else if (key === "Escape") {
    const menu = document.querySelector(".menu[open]");
    if (menu) menu.open = false;
    else if (target.form && [...target.form.elements].some(isEdited)) target.form.reset();
    else if (target.closest("#editor")) press("close");
    clearRefusals(target);
  } else if (key === "/" && !isTyping) {
    event.preventDefault();
    document.getElementById("search")?.focus();
  } else if (!isTyping && target.closest(".card")) {
    moveOnBoard(event);
  }
});

// Go to the same column of the next or the previous row, as in a spreadsheet.
function moveInGrid(cell, sibling) {
  const cells = cell.closest(".grid form")?.[sibling]?.querySelectorAll("input") ?? [];
  const next = cells[[...cell.form.elements].indexOf(cell)] ?? cells[0];
  next?.focus();
  next?.select();
}

// Up and down go through a card's buttons; left and right go to the cards before and after.
function moveOnBoard(event) {
  const card = event.target.closest(".card");
  const stops = [...card.querySelectorAll("button, input:not([type=hidden])")];
  const next = {
    ArrowDown: stops[stops.indexOf(event.target) + 1],
    ArrowUp: stops[stops.indexOf(event.target) - 1],
    ArrowRight: card.nextElementSibling?.querySelector("button"),
    ArrowLeft: card.previousElementSibling?.querySelector("button"),
  }[event.key];
  if (!next) return;
  event.preventDefault();
  next.focus();
}
