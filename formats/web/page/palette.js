// The colours of frames, which are those of formats/flame/palette.c.

/** @type {Record<FunctionKind | "inlined", {name: string, from: number, to: number}>} */
const FRAME_KINDS = {
    program: { name: "program", from: 0xf4845f, to: 0xfbb062 },
    inlined: { name: "inlined", from: 0xfbcf8a, to: 0xfde7a9 },
    library: { name: "library", from: 0x7db4e6, to: 0x9fd8e6 },
    kernel: { name: "kernel", from: 0xb09ce8, to: 0xd3b8f0 },
    jit: { name: "JIT", from: 0x7cc896, to: 0xb4de8e },
    wait: { name: "off the CPU", from: 0x8fb3b0, to: 0xb5d0cb },
    marker: { name: "not code", from: 0xcdd1d8, to: 0xdcdfe4 },
};

/** Labels are dark in both themes, as frames are light in both. */
const FRAME_INK = "#1c1f24";

/**
 * @param {number} from
 * @param {number} to
 * @param {number} share
 */
function blendColors(from, to, share) {
    const channels = [16, 8, 0].map((shift) =>
        Math.round(((from >> shift) & 255) * (1 - share) + ((to >> shift) & 255) * share));
    return `rgb(${channels.join(" ")})`;
}

/**
 * @param {ProfileFunction | undefined} func  undefined for the root
 * @param {boolean} inlined
 */
function frameKind(func, inlined) {
    const kind = func?.kind ?? "marker";
    return FRAME_KINDS[inlined && (kind === "program" || kind === "library") ? "inlined" : kind];
}

/**
 * Hue gives the kind of code. The shade depends only on the name.
 * @param {ProfileFunction | undefined} func
 * @param {boolean} [inlined]
 */
function functionColor(func, inlined = false) {
    const label = func?.label ?? "";
    let hash = 0x811c9dc5;
    for (let at = 0; at < label.length; at++)
        hash = Math.imul(hash ^ label.charCodeAt(at), 0x1000193);
    const { from, to } = frameKind(func, inlined);
    return blendColors(from, to, ((hash ^ (hash >>> 16)) & 255) / 255);
}

/** @param {number} change  from -1, gone, to 1, new */
function changeColor(change) {
    return blendColors(0xe6e7ea, change > 0 ? 0xf4604f : 0x4f97f0, Math.min(Math.abs(change), 1));
}

/**
 * With a base, noise is only tinted, so that the eye goes to what really changed.
 * @param {Slice} slice
 * @param {Figures} figures
 */
function frameColor({ functions, metric, base }, { func, inlined, total, baseTotal }) {
    if (!base) return functionColor(functions[func], inlined);
    const change = (total - baseTotal) / (Math.max(total, baseTotal) || 1);
    const isReal = isSignificant(metric, baseTotal, total);
    return changeColor(isReal ? 0.35 * Math.sign(change) + 0.65 * change : 0.15 * change);
}

/** @param {string} color */
function swatch(color) {
    const made = element("span", "swatch");
    made.style.background = color;
    return made;
}

/**
 * @param {Slice} slice
 * @param {Figures[]} frames  those that are drawn
 */
function legendOf(slice, frames) {
    const kinds = new Set(frames.filter(({ func }) => func >= 0).map(
        ({ func, inlined }) => frameKind(slice.functions[func], inlined)));
    const entries = slice.base
        ? [["less than before", changeColor(-0.8)], ["within noise", changeColor(0)],
            ["more", changeColor(0.8)]]
        : Object.values(FRAME_KINDS).filter((kind) => kinds.has(kind)).map(
            ({ name, from, to }) => [name, blendColors(from, to, 0.5)]);
    return entries.map(([name, color]) => element("span", "", swatch(color), name));
}
