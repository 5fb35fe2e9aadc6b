// Draws the visible rows of a flame graph. Edges fall on the screen's own pixels, to be crisp.

const FLAME_ROW = 19;

/** @type {WeakMap<Uint8Array, {slice: Slice, holds: Uint8Array}>} */
const matchesBeneath = new WeakMap();

/**
 * Whether the search finds a frame that is too narrow to draw, or from the top down one beneath it.
 * @param {CallTree} callTree
 * @param {Branch[]} narrow
 * @param {Uint8Array} matches
 */
function hidesMatch({ slice, inverted, next }, narrow, matches) {
    if (inverted) return narrow.some(({ func }) => matches[func]);
    let known = matchesBeneath.get(matches);
    if (known?.slice !== slice) {
        const { tree: { count, func, parent }, costs } = slice;
        const holds = new Uint8Array(count);
        for (let node = count - 1; node > 0; node--)
            if (costs.total[node]) holds[parent[node]] |= holds[node] |= matches[func[node]];
        matchesBeneath.set(matches, (known = { slice, holds }));
    }
    for (const { first } of narrow)
        for (let node = first; node >= 0; node = next[node]) if (known.holds[node]) return true;
    return false;
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {FlameLayout} layout
 * @param {{top: number, height: number}} port  the part that is in sight
 * @param {Scene} scene
 */
function paintFlame(canvas, layout, { top, height }, { slice, matches, state }) {
    const padding = 4;
    const leastLabelled = 26;
    const context = prepareCanvas(canvas, layout.width, height);
    const ratio = window.devicePixelRatio;
    /** @param {number} length */
    const snap = (length) => Math.round(length * ratio) / ratio;
    const seam = Math.max(1, Math.floor(ratio * 0.75)) / ratio;
    const [text, muted, faded, accent] =
        ["--text", "--muted", "--faded-frame", "--accent"].map(themeValue);
    context.font = `12px ${themeValue("--font")}`;
    context.textBaseline = "middle";
    const end = Math.min(layout.rows.length, Math.ceil((top + height) / FLAME_ROW));
    for (let row = Math.max(0, Math.floor(top / FLAME_ROW)); row < end; row++) {
        const y = snap(row * FLAME_ROW - top);
        const tall = snap((row + 1) * FLAME_ROW - top) - y - seam;
        for (const { branch, narrow, left, right } of layout.rows[row]) {
            const x = snap(left);
            const wide = snap(right) - x - seam;
            if (narrow && matches && hidesMatch(layout.callTree, narrow, matches)) {
                context.fillStyle = accent;
                context.fillRect(x, y, Math.max(wide, 1), tall);
                continue;
            }
            if (wide <= 0) continue;
            const isFaded = !branch || (matches !== null && !matches[branch.func]);
            const isAbove = row < layout.zoomed.depth;
            context.globalAlpha = isAbove && !isFaded ? 0.35 : 1;
            context.fillStyle = isFaded ? faded : frameColor(slice, branch);
            context.fillRect(x, y, wide, tall);
            context.globalAlpha = 1;
            if (!branch) continue;
            context.fillStyle = isFaded ? muted : isAbove ? text : FRAME_INK;
            if (branch.func === state.selected && row)
                context.fillRect(x, y, Math.min(wide, 2), tall);
            if (wide < leastLabelled) continue;
            const name = row ? slice.functions[branch.func].label : "all";
            const label = fitName(context, name, wide - padding - 2);
            context.fillText(label, x + padding, snap(y + tall / 2 + 0.5));
        }
    }
}
