// Describes elements, and changes the document to match. A string only ever becomes a text node or an attribute.

/**
 * @typedef {{selector: string, tag: string, props: Record<string, any>, children: Item[]}} Description
 * @typedef {Description | Node | string} Item A real node is left to whoever made it.
 * @typedef {Item | number | boolean | null | undefined | Child[]} Child
 */

const SVG_TAGS = new Set(['svg', 'g', 'path', 'line', 'rect', 'circle', 'text', 'title']);

/** What the user can change lives in these properties, and not in the attributes of the same names. */
const PROPERTIES = new Set(['value', 'checked']);

/** No JSON can hold a symbol, so no reply of the API can pass for a description. */
const DESCRIPTION = Symbol('description');

/** @type {WeakMap<Node, Description | string>} */
const drawn = new WeakMap();

/**
 * @param {string} selector a tag and its classes, as in `button.primary`
 * @param {...(Record<string, any> | Child)} rest attributes, if any, and then children. Among the attributes, `key`
 *   keeps an element with its data when a list changes, `vars` sets CSS variables, and `onclick` and the like listen.
 * @returns {Description}
 */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split('.');
  const props = rest[0]?.constructor === Object && !(DESCRIPTION in rest[0]) ? { ...rest.shift() } : {};
  props.class = [...classes, props.class].filter(Boolean).join(' ') || null;
  return { [DESCRIPTION]: true, selector, tag, props, children: items(rest) };
}

/** @returns {Item[]} */
function items(children) {
  return children
    .flat(Infinity)
    .filter((child) => child !== null && child !== undefined && child !== '' && typeof child !== 'boolean')
    .map((child) => (child[DESCRIPTION] || child instanceof Node ? child : String(child)));
}

/**
 * Reuses what is there, so that focus, selection and scrolling outlast an update.
 * @param {Element} parent
 * @param {Child} content
 * @param {() => void} afterEvent called when a listener has run
 */
export function patch(parent, content, afterEvent) {
  const spare = Map.groupBy([...parent.childNodes].reverse(), (node) => kind(drawn.get(node)));
  const wanted = items([content]).map((item) => [item, item instanceof Node ? item : (spare.get(kind(item))?.pop() ?? create(item))]);
  const kept = new Set(wanted.map(([, node]) => node));
  [...parent.childNodes].filter((node) => !kept.has(node)).forEach((node) => node.remove());
  let next = parent.firstChild;
  for (const [item, node] of wanted) {
    if (item !== node) {
      update(node, item, afterEvent);
    }
    if (node === next) {
      next = next.nextSibling;
    } else {
      parent.insertBefore(node, next);
    }
  }
}

function kind(item) {
  return typeof item === 'object' ? `${item.selector} ${item.props.key ?? ''}` : typeof item;
}

function create(item) {
  if (typeof item === 'string') {
    return document.createTextNode('');
  }
  return SVG_TAGS.has(item.tag) ? document.createElementNS('http://www.w3.org/2000/svg', item.tag) : document.createElement(item.tag);
}

function update(node, item, afterEvent) {
  const before = drawn.get(node);
  if (before === item) {
    return;
  }
  drawn.set(node, item);
  if (typeof item === 'string') {
    node.data = item;
    return;
  }
  // Children first, as a select takes only the value of an option that it has.
  patch(node, item.children, afterEvent);
  for (const name of Object.keys({ ...before?.props, ...item.props })) {
    set(node, name, before?.props[name], item.props[name], afterEvent);
  }
}

function set(element, name, before, value, afterEvent) {
  if (PROPERTIES.has(name)) {
    if (element[name] !== value || element.tagName === 'OPTION') {
      element[name] = value ?? '';
    }
  } else if (name.startsWith('on')) {
    element[name] = value ? (event) => void Promise.resolve(value(event)).finally(afterEvent) : null;
  } else if (name === 'vars') {
    Object.entries(value ?? {}).forEach(([variable, text]) => element.style.setProperty(`--${variable}`, text));
  } else if (name !== 'key' && value !== before) {
    if (value === null || value === undefined || value === false) {
      element.removeAttribute(name);
    } else {
      element.setAttribute(name, value === true ? '' : value);
    }
  }
}
