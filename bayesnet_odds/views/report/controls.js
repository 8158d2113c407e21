// Switch findings off, reorder them and move the prior, by mouse or keyboard.
const written = data.words.map((_, step) => step);
const state = { order: written, off: new Set(), prior: null, unfolded: false };
const falls = one("#falls");
const stepOf = (element) => Number(element.closest("[data-step]").dataset.step);

function change(changes) {
  show(Object.assign(state, changes));
}

function move(step, place) {
  if (place < 0 || place >= written.length) return;
  const order = state.order.filter((other) => other !== step);
  order.splice(place, 0, step);
  change({ order });
}

falls.onchange = ({ target }) => {
  // Without every subset, one step can be off at a time, in the written order.
  const off = new Set(data.subsets ? state.off : []);
  off[target.checked ? "delete" : "add"](stepOf(target));
  change({ off, order: data.subsets ? state.order : written });
};
falls.onclick = ({ target }) => {
  if (target.dataset.move) {
    move(stepOf(target), state.order.indexOf(stepOf(target)) + Number(target.dataset.move));
  }
};

if (data.subsets) {
  for (const row of falls.children) row.draggable = true;
  falls.onkeydown = (event) => {
    const by = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (!by) return;
    event.preventDefault();
    move(stepOf(event.target), state.order.indexOf(stepOf(event.target)) + by);
  };
  falls.ondragstart = (event) => {
    event.dataTransfer.setData("text/plain", "");
    event.target.closest?.("li").classList.add("dragged");
  };
  falls.ondragend = () => one(".dragged")?.classList.remove("dragged");
  falls.ondrop = (event) => event.preventDefault();
  falls.ondragover = (event) => {
    const [dragged, over] = [one(".dragged"), event.target.closest("li")];
    if (!dragged) return;
    event.preventDefault();
    if (over && over !== dragged) move(stepOf(dragged), state.order.indexOf(stepOf(over)));
  };
}

const on = (id, type, changes) => one(id)?.addEventListener(type, ({ target }) => change(changes(target)));
on("#prior", "input", (slider) => ({ prior: slider.valueAsNumber }));
on("#order", "change", (menu) => ({ order: menu.value.split(",").map(Number), off: new Set() }));
on("#unfold", "change", (box) => ({ unfolded: box.checked }));
on("#reset", "click", () => ({ order: written, off: new Set(), prior: null }));
addEventListener("pageshow", () => change({ unfolded: one("#unfold")?.checked ?? false }));
