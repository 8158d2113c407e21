// Switch findings off, reorder them and move the prior, by mouse, touch or keyboard.
let state = AS_WRITTEN;
const stepOf = (element) => Number(element.closest("[data-step]").dataset.step);

// Show a change, and keep the controls where they are. Only the conclusion above them can change
// its height. It never shrinks, and the page scrolls by as much as it grows.
function change(changes) {
  const [conclusion, top] = [one("#conclusion"), falls.getBoundingClientRect().top];
  conclusion.style.minHeight = `${conclusion.getBoundingClientRect().height}px`;
  state = { ...state, ...changes };
  show(state);
  scrollBy(0, Math.round(falls.getBoundingClientRect().top - top));
}

let width = innerWidth;
addEventListener("resize", () => {
  if (width !== innerWidth) one("#conclusion").style.minHeight = "";
  width = innerWidth;
});

// Leave the case as it is, and say why beside the control.
function refuse(control, words) {
  change({});
  const [bubble, box] = [one("#refusal"), control.getBoundingClientRect()];
  write(bubble, words);
  const left = Math.min(box.left, document.documentElement.clientWidth - bubble.offsetWidth - 8);
  const isLow = box.bottom + bubble.offsetHeight + 8 > innerHeight;
  const top = isLow ? box.top - bubble.offsetHeight - 8 : box.bottom + 8;
  Object.assign(bubble.style, { left: `${left + scrollX}px`, top: `${top + scrollY}px` });
}
for (const type of ["pointerdown", "keydown"]) addEventListener(type, () => write(one("#refusal"), ""));

// A long case has the likelihoods of only some choices of steps.
function choose(control, changes) {
  if (prefixes(stepsOn({ ...state, ...changes }))) return change(changes);
  const cure = state.off.length ? `Tick “${data.words[state.off[0]]}” again` : "Choose the written order";
  refuse(control, `In a case this long, one finding can be off at a time, in the written order. ${cure} first.`);
}

falls.onchange = ({ target }) => {
  const isOff = (step) => (step === stepOf(target) ? !target.checked : state.off.includes(step));
  choose(target, { off: written.filter(isOff) });
};
one("#order")?.addEventListener("change", ({ target }) => {
  choose(target, { order: target.value.split(",").map(Number) });
});

function move(step, place) {
  if (place < 0 || place >= written.length || state.order[place] === step) return;
  const order = state.order.filter((other) => other !== step);
  order.splice(place, 0, step);
  change({ order });
}
const moveBy = (element, by) => move(stepOf(element), state.order.indexOf(stepOf(element)) + by);

falls.onclick = ({ target }) => {
  if (target.dataset.move) moveBy(target, Number(target.dataset.move));
  const opener = target.closest(".fold")?.querySelector("button");
  if (opener) {
    opener.setAttribute("aria-expanded", opener.getAttribute("aria-expanded") !== "true");
    change({});
  }
};

// A dragged row takes the place that lay under the pointer when the drag began, so rows of unequal
// height cannot chase each other. A finger drags by the arrows, and scrolls by the rest.
function drag(down) {
  const row = down.target.closest("li");
  if (!row || down.button || (down.pointerType !== "mouse" && !down.target.closest(".movers"))) return;
  const bottoms = state.order.map((step) => rowOf(step).getBoundingClientRect().bottom);
  const [top, dragging] = [falls.getBoundingClientRect().top, new AbortController()];
  const listen = (type, handle, capture) => addEventListener(type, handle, { signal: dragging.signal, capture });
  const isDragged = () => row.classList.contains("dragged");
  listen("pointermove", ({ clientY }) => {
    const y = clientY + top - falls.getBoundingClientRect().top;
    const place = bottoms.slice(0, -1).filter((bottom) => bottom < y).length;
    if (state.order[place] === stepOf(row) || (!isDragged() && Math.abs(y - down.clientY) < 8)) return;
    row.classList.add("dragged");
    move(stepOf(row), place);
  });
  listen("click", (event) => {
    if (!isDragged()) return;
    event.preventDefault();
    event.stopPropagation();
  }, true);
  const end = () => setTimeout(() => {  // after the click that a drop makes
    dragging.abort();
    row.classList.remove("dragged");
  });
  listen("pointerup", end);
  listen("pointercancel", end);
}

if (one(".movable")) {
  falls.onpointerdown = drag;
  falls.onkeydown = (event) => {
    const by = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (!by) return;
    event.preventDefault();
    moveBy(event.target, by);
  };
}

function typePrior({ target }) {
  if (!target.value.trim()) return change({ prior: null });
  const [prior, [least, most]] = [typedPrior(target.value), data.priors];
  if (prior.log >= least && prior.log <= most) return change({ prior: { ...prior, typed: target.value } });
  let words = `Type odds of H1 to H2, such as 1:9${data.isEitherOr ? ", or a probability, such as 10%" : ""}.`;
  if (target.value.includes("%") && !data.isEitherOr) words = `H2 is not the opposite of H1, so a probability does not give their odds. ${words}`;
  if (!Number.isNaN(prior.log)) words = `Type odds from ${spelled(odds(least))} to ${spelled(odds(most))}.`;
  refuse(target, words);
}

if (one("#prior")) {
  // The prior is what the reader sees, to the digit.
  one("#prior").oninput = ({ target }) => change({ prior: typedPrior(odds(target.valueAsNumber)) });
  one("#prior-text").onchange = typePrior;
  one("#restore").onclick = () => change({ prior: null });
}
one("#reset").onclick = () => change(AS_WRITTEN);
show(state);
