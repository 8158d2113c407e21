// What every report does: fold long lists, pan and zoom the network, light a finding, copy the case.
const one = (selector, root = document) => root.querySelector(selector);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
document.documentElement.classList.add("live");

// Every part is written open, so that it prints with scripts off too.
let closed = all("details.long");
const setOpen = (isOpen) => closed.forEach((part) => (part.open = isOpen));
setOpen(false);
addEventListener("beforeprint", () => {
  closed = all("details:not([open])");
  setOpen(true);
});
addEventListener("afterprint", () => setOpen(false));

function makeZoomable(pane, drawing) {
  function zoom(ratio) {
    const width = drawing.getBoundingClientRect().width;
    const wanted = Math.min(20000, Math.max(200, width * ratio));
    const [x, y] = [pane.clientWidth / 2, pane.clientHeight / 2];
    const [left, top] = [pane.scrollLeft + x, pane.scrollTop + y];
    drawing.style.width = `${wanted}px`;
    pane.scrollTo((left * wanted) / width - x, (top * wanted) / width - y);
  }

  // A drawing too large for its box opens at the hypothesis.
  function centre() {
    const focus = one(".hypothesis", pane).getBoundingClientRect();
    const frame = pane.getBoundingClientRect();
    pane.scrollBy(
      focus.x + focus.width / 2 - (frame.x + frame.width / 2),
      focus.y + focus.height / 2 - (frame.y + frame.height / 2),
    );
  }

  one("#zoom-in").onclick = () => zoom(1.3);
  one("#zoom-out").onclick = () => zoom(1 / 1.3);
  one("#zoom-fit").onclick = () => {
    const { width, height } = drawing.getBoundingClientRect();
    zoom(Math.min(pane.clientWidth / width, (0.84 * innerHeight) / height));
  };
  pane.addEventListener("wheel", (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    zoom(event.deltaY < 0 ? 1.1 : 1 / 1.1);
  }, { passive: false });
  pane.onpointermove = (event) => {
    if (event.buttons === 1 && event.pointerType === "mouse") {
      pane.scrollBy(-event.movementX, -event.movementY);
    }
  };
  one("#show-drawing").onchange = centre;
  centre();
}
if (one("#drawing")) makeZoomable(one("#drawing"), one("#drawing svg"));

for (const element of all('#drawing [class*="step-"]')) {
  element.dataset.step = element.getAttribute("class").match(/step-(\w+)/)[1];
  element.classList.add("step");
}
for (const row of all("#ledger tbody tr")) {
  const number = parseInt(row.cells[0].textContent, 10);
  if (number) row.dataset.step = number - 1;
}

function light(event) {
  const step = event.target.closest("[data-step]")?.dataset.step;
  for (const element of all("[data-step]")) {
    element.classList.toggle("lit", element.dataset.step === step);
  }
}
addEventListener("pointerover", light);
addEventListener("focusin", light);

one("#copy")?.addEventListener("click", ({ target }) => {
  one("#case").select();
  target.textContent = document.execCommand("copy") ? "Copied" : "Now press Ctrl-C";
});
