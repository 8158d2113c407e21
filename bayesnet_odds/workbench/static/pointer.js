// Zooming, and the three drags: the board to pan, a card to draw an arrow, a step to move it.

import { act } from "./requests.js";

const root = document.documentElement;
const SMALLEST_ON_OPENING = 0.64, IF_TOO_LARGE = 0.75, SMALLEST = 0.2, LARGEST = 1.5, LEAST_DRAG = 8;
let zoom = 1, isZoomChosen = false, fitted = "", selected = null;

function setZoom(wanted) {
  const frame = document.getElementById("frame"), before = zoom;
  const middle = [frame.scrollLeft + frame.clientWidth / 2, frame.scrollTop + frame.clientHeight / 2];
  root.style.setProperty("--zoom", (zoom = Math.min(LARGEST, Math.max(SMALLEST, wanted))));
  const [x, y] = middle.map((at) => (at * zoom) / before);
  frame.scrollTo(x - frame.clientWidth / 2, y - frame.clientHeight / 2);
}

function zoomToFit() {
  const frame = document.getElementById("frame"), { width, height } = frame.firstElementChild.dataset;
  return Math.min(1.1, (frame.offsetWidth - 2) / width, (frame.offsetHeight - 2) / height);
}

document.getElementById("page").addEventListener("shown", ({ detail }) => {
  const board = document.getElementById("board");
  if (!board) return;
  const size = `${board.dataset.width} ${board.dataset.height}`, isFirst = !fitted;
  const card = board.querySelector(".selected"), hasMoved = size !== fitted || card !== selected;
  if (size !== fitted && !isZoomChosen) setZoom(zoomToFit() < SMALLEST_ON_OPENING ? IF_TOO_LARGE : zoomToFit());
  [fitted, selected] = [size, card];
  for (const states of board.querySelectorAll("[data-leading]:not(:hover, :focus-within)")) {
    const state = states.children[states.dataset.leading];
    states.scrollTop = state.offsetTop - states.offsetTop - (states.clientHeight - state.offsetHeight) / 2;
  }
  if (!isWide()) return;
  const claim = board.querySelector(".states .for") ?? board.querySelector(".hypothesis");
  if (isFirst) claim?.scrollIntoView({ block: "center", inline: "center" });
  if (detail.focus || hasMoved) card?.scrollIntoView({ block: "nearest", inline: "nearest" });
});

const isWide = () => getComputedStyle(document.getElementById("board")).position === "relative";

document.addEventListener("click", ({ target }) => {
  const step = target.closest("[data-zoom]")?.dataset.zoom;
  if (!step) return;
  isZoomChosen = true;
  setZoom(step === "fit" ? zoomToFit() : zoom * step);
});

document.addEventListener("wheel", (event) => {
  if (!event.ctrlKey || !event.target.closest("#frame")) return;
  event.preventDefault();
  isZoomChosen = true;
  setZoom(zoom * (event.deltaY < 0 ? 1.1 : 1 / 1.1));
}, { passive: false });

// A step of the waterfall and its cards light up together, as do a card and its arrows.
document.addEventListener("pointerover", ({ target }) => {
  const step = target.closest("[data-step]")?.dataset.step;
  for (const part of document.querySelectorAll("[data-step]")) {
    part.classList.toggle("lit", part.dataset.step === step);
  }
  const node = target.closest(".card")?.dataset.key;
  for (const arrow of document.querySelectorAll("#board path")) {
    arrow.classList.toggle("hovered", [arrow.dataset.tail, arrow.dataset.head].includes(node));
  }
});

function pan(frame) {
  return { move: (event) => frame.scrollBy(-event.movementX, -event.movementY), drop() {} };
}

function drawArrow(card, start) {
  const line = document.querySelector("#rubber line");
  const end = (x1, y1, x2, y2) => Object.entries({ x1, y1, x2, y2 }).forEach((pair) => line.setAttribute(...pair));
  return {
    targets: ".card",
    move: (event) => end(start.clientX, start.clientY, event.clientX, event.clientY),
    drop(target) {
      end(-20, -20, -20, -20);
      if (target) act("add_arrow", { parent: card.dataset.key, node: target.dataset.key }, target);
    },
  };
}

function moveStep(row) {
  return {
    targets: "li[data-step]",
    move() {},
    drop(target) {
      const step = row.querySelector("[data-name]")?.dataset.name;
      if (target && step) act("move_step", { name: step, position: target.dataset.step }, row);
    },
  };
}

document.addEventListener("pointerdown", (start) => {
  const { target } = start;
  if (start.button || start.pointerType === "touch" || target.closest("input, select")) return;
  if (target.clientWidth && start.offsetX > target.clientWidth) return; // a scroll bar
  const card = target.closest(".editable .card"), row = target.closest("li[data-step]");
  const frame = target.id === "frame" ? null : target.closest("#frame");
  const drag = card ? drawArrow(card, start) : row ? moveStep(row) : frame && pan(frame);
  if (drag) follow(drag, start, card ?? row);
});

function follow(drag, start, source) {
  const listening = new AbortController(), { signal } = listening;
  let isMoving = false, over = null;
  document.addEventListener("pointermove", (event) => {
    isMoving ||= Math.hypot(event.clientX - start.clientX, event.clientY - start.clientY) > LEAST_DRAG;
    if (!isMoving) return;
    root.classList.add("dragging");
    drag.move(event);
    over?.classList.remove("target");
    over = drag.targets && document.elementFromPoint(event.clientX, event.clientY)?.closest(drag.targets);
    if (over === source) over = null;
    over?.classList.add("target");
  }, { signal });
  for (const type of ["pointerup", "pointercancel"]) {
    document.addEventListener(type, () => {
      listening.abort();
      root.classList.remove("dragging");
      over?.classList.remove("target");
      drag.drop(type === "pointerup" ? over : null);
    }, { signal });
  }
}
