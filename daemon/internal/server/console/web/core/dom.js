// Brings the document in line with a description, and touches only what differs. That is what keeps
// focus, scroll positions, selections and typed text through a refresh. Strings only ever become text nodes.

/** @type {WeakMap<Node, {key: string, props: Props}>} */
const drawn = new WeakMap();

/**
 * Describes an element. `key` tells it from its siblings in a list, `onclick` and the like are
 * listeners, and `ondrawn` is called after each drawing.
 * @param {string} selector a tag and its classes, such as "p.hint"
 * @param {Props} props
 * @param {View[]} children
 * @returns {Tag}
 */
export function h(selector, props = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  return { tag, props: { ...props, class: [...classes, props.class].filter(Boolean).join(" ") || undefined }, children };
}

/**
 * @param {Element} parent
 * @param {View} view
 */
export function patch(parent, view) {
  const wanted = flatten(view, "", new Map());
  /** @type {Map<string, ChildNode>} */
  const kept = new Map();
  // What goes is removed first, so that nothing that stays has to move: moving a node drops its focus.
  for (const node of [...parent.childNodes]) {
    const key = drawn.get(node)?.key ?? "";
    if (wanted.has(key)) kept.set(key, node);
    else node.remove();
  }
  let next = parent.firstChild;
  for (const [key, child] of wanted) {
    const node = kept.get(key) ?? (typeof child === "string" ? document.createTextNode("") : create(child.tag));
    if (node === next) next = node.nextSibling;
    else parent.insertBefore(node, next);
    update(node, key, child);
  }
}

/** @param {string} tag */
function create(tag) {
  return tag === "svg" || tag === "path" ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
}

/**
 * A child without a key is known by its place. One that is left out keeps its place, so it shifts no other.
 * @param {View} view
 * @param {string} place
 * @param {Map<string, Tag | string>} into
 */
function flatten(view, place, into) {
  if (Array.isArray(view)) {
    view.forEach((child, i) => flatten(child, `${place}/${keyOf(child) ?? i}`, into));
  } else if (view || view === 0) {
    let key = typeof view === "object" ? `${place} ${view.tag}` : place + " ";
    while (into.has(key)) key += "+";
    into.set(key, typeof view === "object" ? view : String(view));
  }
  return into;
}

/** @param {View} view */
function keyOf(view) {
  return view && typeof view === "object" && !Array.isArray(view) && view.props.key !== undefined ? `#${view.props.key}` : undefined;
}

/**
 * @param {Node} node
 * @param {string} key
 * @param {Tag | string} view
 */
function update(node, key, view) {
  const before = drawn.get(node)?.props ?? {};
  drawn.set(node, { key, props: typeof view === "string" ? {} : view.props });
  if (typeof view === "string") {
    if (node.textContent !== view) node.textContent = view;
    return;
  }
  const element = /** @type {Element} */ (node);
  for (const name of Object.keys({ ...before, ...view.props })) {
    const value = view.props[name];
    if (name === "key" || value === before[name]) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), dispatch);
    else if (value === undefined || value === false) element.removeAttribute(name);
    else element.setAttribute(name, value === true ? "" : String(value));
  }
  patch(element, view.children);
  if (view.props.ondrawn) element.dispatchEvent(new Event("drawn"));
}

/** @param {Event} event */
function dispatch(event) {
  const listener = drawn.get(/** @type {Node} */ (event.currentTarget))?.props["on" + event.type];
  if (typeof listener === "function") listener(event);
}

/** @param {Event} event from an input or a select */
export function valueOf(event) {
  return /** @type {HTMLInputElement} */ (event.target).value;
}
