// Bring the page into line with new HTML, and touch only what differs. So the focus, the scroll
// and whatever is being typed all stay as they are.

const keyOf = (node) => node.id || node.dataset?.key || "";
const isTyped = (node) => node.matches("textarea, input:not([type=hidden])");

export const isEdited = (field) => isTyped(field) && field.value !== field.defaultValue;

// `onClash` is told of a field that changed on the server while the user was editing it.
export function morphChildren(parent, model, onClash) {
  const old = [...parent.childNodes].filter((node) => !node.classList?.contains("refusal"));
  const keyed = new Map(old.filter(keyOf).map((node) => [keyOf(node), node]));
  const plain = old.filter((node) => !keyOf(node));
  const wanted = [...model.childNodes].map((fresh) => {
    const key = keyOf(fresh);
    const place = key ? -1 : plain.findIndex((node) => node.nodeName === fresh.nodeName);
    const twin = key ? keyed.get(key) : place < 0 ? null : plain.splice(place, 1)[0];
    return twin?.nodeName === fresh.nodeName ? morph(twin, fresh, onClash) : fresh;
  });
  const staying = new Set(wanted);
  for (const node of old) if (!staying.has(node)) node.remove();
  wanted.forEach((node, place) => {
    if (parent.childNodes[place] !== node) parent.insertBefore(node, parent.childNodes[place] ?? null);
  });
}

function morph(node, fresh, onClash) {
  if (node.nodeType !== Node.ELEMENT_NODE) {
    if (node.nodeValue !== fresh.nodeValue) node.nodeValue = fresh.nodeValue;
    return node;
  }
  if (node.isEqualNode(fresh) && !node.querySelector("select") && !node.matches("select")) return node;
  const wasEdited = isEdited(node), before = node.defaultValue, chosen = fresh.value;
  copyAttributes(node, fresh);
  // What is still being worked out keeps its old content, which the style sheet dims.
  if (!fresh.hasAttribute("data-pending")) morphChildren(node, fresh, onClash);
  if (node.matches(".auto select")) node.value = chosen;
  else if (wasEdited && node.defaultValue !== before && isEdited(node)) onClash(node);
  else if (!wasEdited && isEdited(node)) node.value = node.defaultValue;
  return node;
}

function copyAttributes(node, fresh) {
  for (const { name } of [...node.attributes]) {
    if (!fresh.hasAttribute(name) && name !== "open") node.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (node.getAttribute(name) === value) continue;
    if (name === "style") node.style.cssText = value;
    else node.setAttribute(name, value);
  }
}
