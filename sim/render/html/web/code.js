/* Commands and flags, to read and to copy. */

/** Text in which a line breaks inside a flag, such as --any-plan, only if it must.
 * @param {string} text */
function withWholeFlags(text = '', flag = /(--[a-z][a-z-]*)/) {
  return text.split(flag).map((part, i) => i % 2 ? element('span', 'whole', part) : part);
}

/** A sandboxed frame is refused navigator.clipboard, but not the older command. Should that fail
 * too, the text is left selected.
 * @param {Element} source */
function copyText(source) {
  const selection = /** @type {Selection} */ (getSelection());
  selection.selectAllChildren(source);
  const isCopied = document.execCommand('copy');
  if (isCopied) selection.removeAllRanges();
  return isCopied;
}

/** @param {string} text */
function codeBlock(text) {
  const code = element('pre', '', ...withWholeFlags(text.trimEnd(), /(--\S+(?: [^-\s]\S*)?)/));
  const copy = button('Copy', () => {
    copy.textContent = copyText(code) ? 'Copied' : 'Press Ctrl+C';
    setTimeout(() => { copy.textContent = 'Copy'; }, 2000);
  });
  copy.setAttribute('aria-live', 'polite');
  return element('div', 'code', code, copy);
}
