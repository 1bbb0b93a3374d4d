// Scanned text reaches the document only through this file, and only as text nodes.

const BLOCK_LENGTH = 4000;
const INVISIBLE = /((?:(?![\t\n\r])[\p{Cc}\p{Default_Ignorable_Code_Point}])+)/u;

export function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

// visible puts a label in the place of characters that show nothing or reorder their neighbours.
export function visible(text) {
  const nodes = new DocumentFragment();
  text.split(INVISIBLE).forEach((run, i) => {
    if (i % 2 === 0) return nodes.append(run);
    const label = element("span", "invisible");
    const [first, ...rest] = run;
    label.dataset.label = rest.length
      ? `${rest.length + 1} invisible`
      : `U+${first.codePointAt(0).toString(16).toUpperCase().padStart(4, "0")}`;
    nodes.append(label);
  });
  return nodes;
}

// blockEnd returns where in text a block with this much room ends: at a line's end if one is near.
function blockEnd(text, room) {
  const lineEnd = text.slice(room, room + BLOCK_LENGTH).indexOf("\n");
  if (lineEnd >= 0) return room + lineEnd + 1;
  return room + (text.codePointAt(room - 1) > 0xffff ? 1 : 0);
}

// showPieces fills panel with blocks that the browser lays out only when they are in view.
// It returns each node with its offset in the input's UTF-8 bytes, in order.
export function showPieces(panel, pieces) {
  const encoder = new TextEncoder();
  const blocks = new DocumentFragment();
  const anchors = [];
  let room = 0;
  for (let { start, text, mark } of pieces) {
    while (text) {
      if (room <= 0) {
        blocks.append(element("div"));
        room = BLOCK_LENGTH;
      }
      const part = text.slice(0, blockEnd(text, room));
      const node = element(mark ? "mark" : "span", mark, visible(part));
      blocks.lastChild.append(node);
      anchors.push({ start, node });
      start += encoder.encode(part).length;
      room -= part.length;
      text = text.slice(part.length);
    }
  }
  panel.replaceChildren(blocks);
  panel.scrollTop = 0;
  return anchors;
}
