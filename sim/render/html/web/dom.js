/* The parts that pages are made of. Strings only ever become text nodes, so no name is markup. */

/** @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {string} className @param {...Child} children */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  for (const child of children) if (child) made.append(child);
  return made;
}

/** @template {HTMLElement} Made @param {Made} made @param {Partial<CSSStyleDeclaration>} style */
function styled(made, style) {
  Object.assign(made.style, style);
  return made;
}

/** @param {string} title @param {string} note @param {...Child} children */
function section(title, note, ...children) {
  return element('section', '', element('h2', '', title),
    note && element('p', 'aside', ...withWholeFlags(note)), ...children);
}

/** @param {string} title @param {...Child} children */
function figure(title, ...children) {
  return element('figure', '', title && element('h3', '', title), ...children);
}

/** Side by side where there is room.
 * @param {...Child} children */
function columns(...children) {
  return element('div', 'columns', ...children);
}

/** @param {string} text @param {() => void} act */
function button(text, act) {
  const made = element('button', '', text);
  made.addEventListener('click', act);
  return made;
}

/** @param {string} label @param {string[]} choices @param {number} first
 * @param {(index: number) => void} choose */
function menu(label, choices, first, choose) {
  const select = element('select', '', ...choices.map(choice => element('option', '', choice)));
  select.selectedIndex = first;
  select.addEventListener('change', () => choose(select.selectedIndex));
  return element('label', 'aside', `${label} `, select);
}

/** @param {Look[]} looks */
function legend(looks) {
  return element('div', 'legend', ...looks.map(({ name, colour }) =>
    element('span', '', styled(element('i', ''), { background: colour }), name)));
}

/** The headline numbers.
 * @param {string[][]} items Name, value, note and perhaps a class. */
function keyFigures(items) {
  return element('div', 'figures', ...items.map(([name, value, note, className]) =>
    element('div', className, element('span', '', name), element('b', '', value),
      element('span', '', note))));
}

/** @param {string} className @param {string} badge @param {...Child} children */
function verdict(className, badge, ...children) {
  return element('div', `finding ${className}`, element('b', '', badge),
    element('p', '', ...children));
}

/** @param {string[]} items */
function bullets(items) {
  return element('ul', '', ...items.map(item => element('li', '', ...withWholeFlags(item))));
}

const hintBox = element('div', '');
hintBox.id = 'hint';
hintBox.hidden = true;

function hideHint() {
  hintBox.hidden = true;
}

/** Shows details beside the pointer while it is over `target`.
 * @template {Element} Target
 * @param {Target} target @param {(event: PointerEvent) => string[]} describe */
function withHint(target, describe) {
  /** @param {Event} any */
  const show = any => {
    const event = /** @type {PointerEvent} */ (any);
    const lines = describe(event).filter(Boolean);
    hintBox.replaceChildren(...lines.map(line => element('div', '', line)));
    hintBox.hidden = lines.length === 0;
    const left = Math.min(event.clientX + 14, innerWidth - hintBox.offsetWidth - 20);
    const below = event.clientY + 18;
    const fits = below + hintBox.offsetHeight < innerHeight;
    const top = fits ? below : event.clientY - hintBox.offsetHeight - 10;
    styled(hintBox, { left: `${Math.max(left, 0)}px`, top: `${top}px` });
  };
  target.addEventListener('pointermove', show);
  target.addEventListener('pointerdown', show);
  target.addEventListener('pointerleave', hideHint);
  return target;
}
