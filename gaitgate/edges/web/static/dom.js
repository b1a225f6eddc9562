// Builds elements. A string always becomes a text node, so nobody's name is ever read as HTML.

const SVG_TAGS = new Set(["svg", "path", "line", "polyline", "polygon", "circle", "title"]);

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

/** h("button.primary", {onclick}, "Open"). The attributes may be left out. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  element.classList.add(...classes.filter(Boolean));
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null)
      element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...present(children));
  return element;
}

export const fill = (parent, ...children) => parent.replaceChildren(...present(children));

/**
 * Like `fill`, but keeps what is unchanged, so that a live update loses no click or focus.
 * A kept element keeps its handlers: give it, or an ancestor, a `data-key` for what they act on.
 */
export function patch(parent, ...children) {
  const wanted = present(children).map((child) =>
    child instanceof Node ? child : new Text(child),
  );
  wanted.forEach((node, index) => {
    const old = parent.childNodes[index];
    if (!old) parent.append(node);
    else if (old.cloneNode().isEqualNode(node.cloneNode())) patch(old, ...node.childNodes);
    else old.replaceWith(node);
  });
  while (parent.childNodes.length > wanted.length) parent.lastChild.remove();
}
