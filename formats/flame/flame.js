// Zoom, search and tooltips for a flame graph that is already drawn.
// Names are untrusted: they reach the page through textContent alone.
/// <reference lib="es2022" />
"use strict";

/**
 * @typedef {object} FlameData What script.c writes.
 * @property {string} unit
 * @property {boolean} inverted
 * @property {number} margin
 * @property {number} labelInset
 * @property {number} labelBaseline
 * @property {number} columnWidth
 * @property {number} leastCutColumns
 * @property {number[][]} boxes Row, name, module, total, self, and in a comparison the earlier
 *     total; each before its descendants.
 * @property {string[]} texts The names and modules.
 *
 * @typedef {object} Box
 * @property {Element} rect
 * @property {Box | undefined} parent
 * @property {number} row
 * @property {string} name
 * @property {string} module
 * @property {number} start
 * @property {number} total
 * @property {number} self
 * @property {number | undefined} before
 */

const SVG = "http://www.w3.org/2000/svg";
const HTML = "http://www.w3.org/1999/xhtml";

/** @param {string} id */
function byId(id) {
    return /** @type {Element} */ (document.getElementById(id));
}

/**
 * @param {Element} parent
 * @param {string} namespace
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 */
function append(parent, namespace, tag, attributes, text = "") {
    const element = document.createElementNS(namespace, tag);
    for (const [name, value] of Object.entries(attributes))
        element.setAttribute(name, String(value));
    element.textContent = text;
    return parent.appendChild(element);
}

/** @param {FlameData} data */
function readBoxes(data) {
    const rects = Array.from(byId("boxes").children);
    /** @type {Box[]} */
    const path = [];
    return data.boxes.map(([row, name, module, total, self, before], index) => {
        const parent = path[row - 1], sibling = path[row];
        const start = sibling ? sibling.start + sibling.total : parent?.start ?? 0;
        path.length = row;
        path.push({
            rect: rects[index], parent, row, start, total, self, before,
            name: data.texts[name], module: data.texts[module],
        });
        return path[row];
    });
}

/** @type {FlameData} */
const data = JSON.parse(byId("data").textContent ?? "");
const svg = /** @type {SVGSVGElement} */ (document.querySelector("svg"));
const { width, height } = svg.viewBox.baseVal;
const boxes = readBoxes(data);
const boxOfRect = new Map(boxes.map(box => [/** @type {unknown} */ (box.rect), box]));
const root = boxes[0];
const rootLabels = Array.from(byId("labels").children);
let zoomed = root;

const bar = append(byId("header"), SVG, "foreignObject", { width, height: 56 });
const controls = append(bar, HTML, "div", { id: "controls" });
const resetButton = append(controls, HTML, "button", { id: "reset", disabled: "" }, "Reset zoom");
const searchField = /** @type {HTMLInputElement} */ (append(controls, HTML, "input", {
    "id": "search", "placeholder": "Search by regex ( / )", "aria-label": "Search",
    "spellcheck": "false",
}));
const statusLine = append(controls, HTML, "div", { id: "status" });
const overlay = append(svg, SVG, "foreignObject", { id: "overlay", width, height });
const tooltip = /** @type {HTMLElement} */ (
    append(overlay, HTML, "div", { id: "tooltip", hidden: "" }));

// Text

/** @param {number} value */
function formatValue(value) {
    if (data.unit === "count")
        return value.toLocaleString("en-US");
    const isBytes = data.unit === "bytes", step = isBytes ? 1024 : 1000;
    const suffixes = isBytes ? ["B", "KiB", "MiB", "GiB", "TiB"] : ["ns", "us", "ms", "s"];
    let scale = 0;
    for (; value >= 999.5 && scale < suffixes.length - 1; scale++)
        value /= step;
    const decimals = !scale || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
    return `${value.toFixed(decimals)} ${suffixes[scale]}`;
}

/**
 * @param {number} part
 * @param {Box} whole
 */
function formatShare(part, whole) {
    return `${(100 * part / whole.total).toFixed(2)}%`;
}

/**
 * The name without what lies inside more than `keptDepth` angle brackets, if they pair.
 * @param {string} name
 * @param {number} keptDepth
 */
function elideTemplates(name, keptDepth) {
    // A leading bracket is Rust's <Type as Trait>, the heart of the name.
    const kept = keptDepth + Number(name.startsWith("<"));
    let depth = 0, result = "";
    for (const piece of name.split(/(operator(?:<=>|<<|>>|->|<|>)|->|<|>)/)) {
        if (piece === ">" && depth-- === 0)
            return name;
        if (depth <= kept)
            result += piece;
        if (piece === "<" && depth++ === kept)
            result += "…";
    }
    return depth ? name : result;
}

/**
 * The name after its first scope, or "" if it has none.
 * @param {string} name
 */
function skipScope(name) {
    let depth = 0, length = 0;
    for (const piece of name.split(/(operator[<=>-]*|::|[<>()])/)) {
        length += piece.length;
        if (piece === "::" && !depth)
            return name.slice(length);
        if (piece === "<" || piece === "(")
            depth++;
        else if (depth && (piece === ">" || piece === ")"))
            depth--;
    }
    return "";
}

/**
 * The name without its last parameter list, if it ends in one.
 * @param {string} name
 */
function elideParameters(name) {
    const close = name.lastIndexOf(")");
    for (let at = close, depth = 0; at > 0 && !name.includes("::", close); at--) {
        depth += Number(name[at] === ")") - Number(name[at] === "(");
        if (!depth)
            return close - at > 1 ? `${name.slice(0, at + 1)}…${name.slice(close)}` : name;
    }
    return name;
}

/**
 * The outermost scope and the innermost ones, or those alone; the name if none of that fits.
 * @param {string} name
 * @param {number} columns
 */
function elideScopes(name, columns) {
    const scopes = name.length < 1000 ? name.split("::") : [];
    const tails = scopes.slice(1).map((_, index) => scopes.slice(index + 1).join("::"));
    return [...tails.map(tail => `${scopes[0]}::…::${tail}`), ...tails.map(tail => `…${tail}`)]
        .find(text => Array.from(text).length <= columns) ?? name;
}

/**
 * Shortens as label_choose and text_fit do, so that labels keep their look after a zoom.
 * @param {string} name
 * @param {number} columns
 */
function fit(name, columns) {
    while (elideTemplates(name, 0).length > columns && skipScope(name))
        name = skipScope(name);
    if (elideTemplates(name, 0).length > columns && !name.includes("operator"))
        name = name.replace(/^([^<]+)<.*>$/, "$1");
    let best = Array.from(name);
    for (let depth = 3; depth >= 0 && best.length > columns; depth--)
        best = Array.from(elideTemplates(name, depth));
    if (best.length > columns && columns < data.leastCutColumns)
        return "";
    for (const elide of [elideParameters, elideScopes])
        if (best.length > columns)
            best = Array.from(elide(best.join(""), columns));
    const head = columns < 20 ? columns - 1 : Math.floor((columns - 1) / 3);
    if (best.length > columns)
        best.splice(head, best.length - columns + 1, "…");
    return best.join("");
}

// Zoom

/**
 * @param {Box} box
 * @param {number} x
 * @param {number} span
 */
function place(box, x, span) {
    box.rect.setAttribute("x", String(x));
    box.rect.setAttribute("width", String(span - Math.min(1, span / 4)));
    const columns = Math.floor((span - 2 * data.labelInset) / data.columnWidth);
    const label = zoomed !== root && columns >= 1 && fit(box.name, columns);
    if (!label)
        return;
    const y = Number(box.rect.getAttribute("y")) + data.labelBaseline;
    append(byId("labels"), SVG, "text", { x: x + data.labelInset, y }, label);
}

/** @param {Box} target */
function zoomTo(target) {
    zoomed = target;
    const ancestors = new Set(), inside = new Set([target]);
    for (let box = target.parent; box; box = box.parent)
        ancestors.add(box);
    const span = width - 2 * data.margin, scale = span / target.total;
    byId("labels").replaceChildren(...(target === root ? rootLabels : []));
    for (const box of boxes) {
        if (box.parent && inside.has(box.parent))
            inside.add(box);
        if (inside.has(box))
            place(box, data.margin + (box.start - target.start) * scale, box.total * scale);
        else if (ancestors.has(box))
            place(box, data.margin, span);
        box.rect.classList.toggle("ancestor", ancestors.has(box));
        box.rect.setAttribute("display", inside.has(box) || ancestors.has(box) ? "inline" : "none");
    }
    resetButton.toggleAttribute("disabled", target === root);
    tooltip.hidden = true;
}

// Search

/**
 * Marks the matching boxes, and returns the cost of the stacks that hold any.
 * @param {RegExp | undefined} pattern
 */
function markMatches(pattern) {
    const matching = new Set(data.texts.filter(text => pattern?.test(text)));
    let cost = 0, countedRow = Infinity;
    for (const box of boxes) {
        const matches = box !== root && matching.has(box.name);
        box.rect.classList.toggle("match", matches);
        if (box.row > countedRow)
            continue;
        countedRow = matches ? box.row : Infinity;
        cost += matches ? box.total : 0;
    }
    byId("boxes").classList.toggle("searching", cost > 0);
    return cost;
}

/** @param {string} text */
function compile(text) {
    try {
        return new RegExp(text, text === text.toLowerCase() ? "i" : "");
    } catch {
        return undefined;
    }
}

function search() {
    const text = searchField.value, pattern = text ? compile(text) : undefined;
    const cost = markMatches(pattern);
    searchField.classList.toggle("invalid", text !== "" && !pattern);
    if (!text)
        statusLine.textContent = "Click a frame to zoom";
    else if (!pattern)
        statusLine.textContent = "Not a regular expression";
    else if (!cost)
        statusLine.textContent = "No frame matches";
    else
        statusLine.textContent = `Matched ${formatShare(cost, root)} (${formatValue(cost)})`;
}

// Tooltip

/**
 * @param {string} label
 * @param {number} value
 */
function costLine(label, value) {
    return label.padEnd(5) + formatValue(value).padStart(10) + formatShare(value, root).padStart(9);
}

/**
 * @param {number} before
 * @param {number} after
 */
function changeLine(before, after) {
    const percent = 100 * (after - before) / before;
    const change = before ? `${percent > 0 ? "+" : ""}${percent.toFixed(1)}%` : "new";
    return "was".padEnd(5) + formatValue(before).padStart(10) + change.padStart(9);
}

/** @param {Box} box */
function describe(box) {
    // An inverted graph divides self cost among callers, so only its first row has any.
    const self = !data.inverted ? box.self : box.row === 1 ? box.total : undefined;
    let total = costLine(data.inverted ? "width" : "total", box.total);
    if (box.row > zoomed.row && zoomed !== root)
        total += `  (${formatShare(box.total, zoomed)} of the zoom)`;
    tooltip.replaceChildren();
    append(tooltip, HTML, "div", { class: "name" }, box.name);
    append(tooltip, HTML, "div", { class: "module" }, box.module);
    append(tooltip, HTML, "div", {}, total);
    if (self !== undefined)
        append(tooltip, HTML, "div", {}, costLine("self", self));
    if (box.before !== undefined)
        append(tooltip, HTML, "div", {}, changeLine(box.before, box.total));
}

/**
 * @param {number} x
 * @param {number} y
 */
function toPicture(x, y) {
    return new DOMPoint(x, y).matrixTransform(svg.getScreenCTM()?.inverse());
}

/** @param {MouseEvent} event */
function showTooltip(event) {
    const box = boxOfRect.get(event.target), gap = 14;
    tooltip.hidden = !box;
    if (!box)
        return;
    describe(box);
    const pointer = toPicture(event.clientX, event.clientY);
    const corner = toPicture(window.innerWidth, window.innerHeight);
    const x = Math.min(pointer.x + gap, Math.min(width, corner.x) - tooltip.offsetWidth - gap);
    const fitsBelow = pointer.y + gap + tooltip.offsetHeight < Math.min(height, corner.y);
    const y = fitsBelow ? pointer.y + gap : pointer.y - gap - tooltip.offsetHeight;
    overlay.setAttribute("x", String(Math.max(0, x)));
    overlay.setAttribute("y", String(Math.max(0, y)));
}

// Events

/** @param {KeyboardEvent} event */
function handleKey(event) {
    const isFind = event.key === "f" && (event.ctrlKey || event.metaKey);
    if (isFind || (event.key === "/" && event.target !== searchField)) {
        event.preventDefault();
        searchField.focus({ preventScroll: true });
        searchField.select();
    } else if (event.key === "Escape" && (searchField.value || event.target === searchField)) {
        searchField.value = "";
        searchField.blur();
        search();
    } else if (event.key === "Escape") {
        zoomTo(root);
    }
}

function keepHeaderInView() {
    const corner = toPicture(0, 0), x = Math.max(0, corner.x), y = Math.max(0, corner.y);
    byId("header").setAttribute("transform", `translate(${x} ${y})`);
    bar.setAttribute("width", String(Math.min(width, window.innerWidth)));
}

svg.addEventListener("click", event => {
    const box = boxOfRect.get(event.target);
    if (box)
        zoomTo(box);
});
svg.addEventListener("mousemove", showTooltip);
svg.addEventListener("mouseleave", () => (tooltip.hidden = true));
resetButton.addEventListener("click", () => zoomTo(root));
searchField.addEventListener("input", search);
window.addEventListener("keydown", handleKey);
window.addEventListener("scroll", keepHeaderInView);
window.addEventListener("resize", keepHeaderInView);

byId("boxes").classList.add("live");
search();
keepHeaderInView();
// The first screen of a tall graph would otherwise hold only the tips of its towers.
if (window === window.top && root.rect.getBoundingClientRect().bottom > window.innerHeight)
    window.scrollTo(0, height);
