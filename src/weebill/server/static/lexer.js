// Reads the Markdown that models commonly write, into the tokens that chat/markdown.js draws.

/** @typedef {[RegExp, (match: RegExpExecArray) => object]} Rule */

const MARK = String.raw`(?:[-*+]|\d{1,9}[.)])`;
const STARTS_A_BLOCK = String.raw` {0,3}(?:${MARK} |#{1,6} |>|\x60{3}[^\x60\n]*(?:\n|$)|~~~|\|)`;
const WORD = String.raw`[\p{L}\p{M}\p{N}_]`;
const ADDRESS = String.raw`((?:[^\s()]|\([^\s()]*\))+)(?: "[^"\n]*")?`;
const rule = (/** @type {string} */ source) => new RegExp(source, "uy");

// A model that loops can open thousands of lists or quotes in one line.
const DEEPEST = 16;
let depth = 0;

/** @type {Rule[]} */
const BLOCKS = [
  [/\s*\n/y, () => ({ type: "space" })],
  [
    / {0,3}(`{3,}(?!.*`)|~{3,}).*(?:\n|$)([\s\S]*?)(?:(?:\n|(?<=\n)) {0,3}\1[`~]* *(?=\n|$)|$)/y,
    (m) => ({ type: "code", text: m[2] }),
  ],
  [
    /(?: {4}|\t).*(?:\n+(?: {4}|\t).*)*/y,
    (m) => ({ type: "code", text: m[0].replace(/^(?: {4}|\t)/gm, "") }),
  ],
  [/ {0,3}(#{1,6}) +(.*)/y, (m) => ({ type: "heading", depth: m[1].length, tokens: inline(m[2]) })],
  [/ {0,3}([-*_])(?: *\1){2,} *(?=\n|$)/y, () => ({ type: "hr" })],
  [
    /(?: {0,3}>.*(?:\n|$))+/y,
    (m) => ({ type: "blockquote", tokens: lexer(m[0].replace(/^ *> ?/gm, "")) }),
  ],
  [/(\|.*)\n\|[ :|]*-[-: |]*((?:\n\|.*)*)/y, (m) => table(m[1], m[2])],
  [rule(String.raw`( {0,3})(\d{1,9})[.)] .*(?:\n+(?:\1\d{1,9}[.)] |\1 {2}|\t).*)*`), list],
  [rule(String.raw`( {0,3})[-*+] .*(?:\n+(?:\1[-*+] |\1 {2}|\t).*)*`), list],
  [
    rule(String.raw`[^\n]+(?:\n(?!${STARTS_A_BLOCK}| *\n)[^\n]+)*`),
    (m) => ({ type: "paragraph", tokens: inline(m[0].trim()) }),
  ],
];

/** @type {(type: string) => Rule[1]} */
const around = (type) => (m) => ({ type, tokens: inline(m[1]) });

/** @type {Rule[]} */
const SPANS = [
  [/\\([!-/:-@[-`{-~])/y, (m) => ({ type: "escape", text: m[1] })],
  [/(`{1,3})([^`].*?)\1/y, (m) => ({ type: "codespan", text: m[2] })],
  [
    rule(String.raw`!\[([^[\]]*)\]\(${ADDRESS}\)`),
    (m) => ({ type: "image", text: m[1], href: m[2] }),
  ],
  // Any other address would not be shown, and `handlers[0](event)` is no link.
  [
    rule(String.raw`\[([^[\]]+)\]\((?=https?://|mailto:)${ADDRESS}\)`),
    (m) => ({ type: "link", tokens: inline(m[1]), href: m[2] }),
  ],
  [/(?<!\w)\*\*(?=\S)(.+?\*?)(?<=\S)\*\*(?!\w)/y, around("strong")],
  [/(?<![\w/)\]])\*(?=\S)([^*\n]+)(?<=[^\s/])\*(?!\w)/y, around("em")],
  [rule(String.raw`(?<!${WORD})_(?=\S)([^_\n]+)(?<=\S)_(?!${WORD})`), around("em")],
  [/~~([^~\n]+)~~/y, around("del")],
  [/\n/y, () => ({ type: "br" })],
  [/[\s\S][^\\`![*_~\n]*/y, (m) => ({ type: "text", text: m[0] })],
];

/**
 * The last rule of each list takes whatever the others leave.
 * @param {Rule[]} rules
 * @param {string} text
 */
function read(rules, text) {
  const tokens = [];
  for (let at = 0; at < text.length; ) {
    for (const [pattern, make] of rules) {
      pattern.lastIndex = at;
      const match = pattern.exec(text);
      if (!match) continue;
      tokens.push({ ...make(match), raw: match[0] });
      at += match[0].length;
      break;
    }
  }
  return tokens;
}

/** @type {(text: string) => any[]} */
export function lexer(text) {
  if (depth === DEEPEST) return [{ type: "plain", raw: text }];
  depth += 1;
  try {
    return read(BLOCKS, text);
  } finally {
    depth -= 1;
  }
}

/** @type {(text: string) => any[]} */
const inline = (text) => read(SPANS, text);

/** @param {RegExpExecArray} match */
function list([source, indent, start]) {
  const items = source.split(new RegExp(`\\n+(?=${indent}${MARK} )`)).map((item) => {
    const width = item.search(/(?<=\S) /) + 1;
    const body = item.slice(width).replace(new RegExp(`\\n(?:\\t| {1,${width}})`, "g"), "\n");
    const [first, ...others] = lexer(body.trimStart());
    const opening = first?.type === "paragraph" ? first.tokens : first ? [first] : [];
    return { type: "list_item", tokens: [...opening, ...others] };
  });
  return { type: "list", ordered: Boolean(start), start: Number(start ?? 0), items };
}

/**
 * @param {string} head
 * @param {string} body
 */
function table(head, body) {
  const cells = (/** @type {string} */ line) =>
    line
      .trim()
      .replace(/^\||\|$/g, "")
      .split(/(?<!\\)\|/)
      .map((cell) => ({ tokens: inline(cell.trim()) }));
  return { type: "table", header: cells(head), rows: body.split("\n").slice(1).map(cells) };
}
