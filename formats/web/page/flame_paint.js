// Draws the visible rows of a flame graph. Edges fall on the screen's own pixels, to be crisp.

const FLAME_ROW = 19;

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
    const [text, muted, faded] = ["--text", "--muted", "--faded-frame"].map(themeValue);
    context.font = `12px ${themeValue("--font")}`;
    context.textBaseline = "middle";
    const end = Math.min(layout.rows.length, Math.ceil((top + height) / FLAME_ROW));
    for (let row = Math.max(0, Math.floor(top / FLAME_ROW)); row < end; row++) {
        const y = snap(row * FLAME_ROW - top);
        const tall = snap((row + 1) * FLAME_ROW - top) - y - seam;
        for (const { branch, left, right } of layout.rows[row]) {
            const x = snap(left);
            const wide = snap(right) - x - seam;
            if (wide <= 0) continue;
            const isFaded = !branch || (matches !== null && !matches[branch.func]);
            const isAbove = row < layout.zoomed.depth;
            context.globalAlpha = isAbove && !isFaded ? 0.35 : 1;
            context.fillStyle = isFaded ? faded : frameColor(slice, branch);
            context.fillRect(x, y, wide, tall);
            context.globalAlpha = 1;
            if (!branch) continue;
            context.fillStyle = isFaded ? muted : isAbove ? text : FRAME_INK;
            if (branch.func === state.selected && row) context.fillRect(x, y + tall - 2, wide, 2);
            if (wide < leastLabelled) continue;
            const name = row ? slice.functions[branch.func].label : "all";
            const label = fitName(context, name, wide - padding - 2);
            context.fillText(label, x + padding, snap(y + tall / 2 + 0.5));
        }
    }
}
