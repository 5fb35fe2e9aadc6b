// Where the frames of a flame graph lie. Rows are laid out only as far down as they are wanted.

/**
 * @typedef {object} FlameBox
 * @property {Branch | null} branch  null for a run of frames that are too narrow to tell apart
 * @property {Branch[]} [narrow]  the frames of such a run
 * @property {number} left  in pixels
 * @property {number} right
 *
 * @typedef {object} FlameLayout
 * @property {CallTree} callTree
 * @property {Branch} zoomed  it fills the width, as do those above it
 * @property {number} width
 * @property {FlameBox[][]} rows  each from left to right
 * @property {boolean} isComplete
 */

const NARROWEST_FRAME = 1.5;

/**
 * @param {CallTree} callTree
 * @param {Branch} zoomed
 * @param {number} width
 * @returns {FlameLayout}
 */
function newFlameLayout(callTree, zoomed, width) {
    const rows = lineageOf(zoomed).map((branch) => [{ branch, left: 0, right: width }]);
    return { callTree, zoomed, width, rows, isComplete: zoomed.total <= 0 };
}

/**
 * @param {FlameLayout} layout
 * @param {number} rowCount
 */
function extendFlameLayout(layout, rowCount) {
    const { callTree, rows } = layout;
    const scale = layout.width / layout.zoomed.total;
    while (!layout.isComplete && rows.length < rowCount) {
        /** @type {FlameBox[]} */
        const row = [];
        for (const above of rows[rows.length - 1]) {
            let left = above.left;
            for (const branch of above.branch ? childrenOf(callTree, above.branch) : []) {
                if (branch.total <= 0) continue;
                const right = Math.min(left + branch.total * scale, above.right);
                const last = row[row.length - 1];
                if (right - left >= NARROWEST_FRAME) {
                    row.push({ branch, left, right });
                } else if (last?.narrow && last.right === left) {
                    last.right = right;
                    last.narrow.push(branch);
                } else {
                    row.push({ branch: null, narrow: [branch], left, right });
                }
                left = right;
            }
        }
        if (row.length) rows.push(row);
        else layout.isComplete = true;
    }
}

/**
 * @param {FlameLayout} layout
 * @param {number} row
 * @param {number} x
 */
function flameBoxAt({ rows }, row, x) {
    return rows[row]?.find(({ left, right }) => left <= x && x < right);
}

/**
 * The frame that an arrow key leads to, if there is one.
 * @param {FlameLayout} layout
 * @param {Branch} from
 * @param {string} key
 * @returns {Branch | null | undefined}
 */
function flameNeighbour(layout, from, key) {
    /** @param {number} row */
    const framesIn = (row) => (layout.rows[row] ?? []).flatMap(({ branch }) => branch ?? []);
    if (key === "ArrowUp") return from.parent;
    if (key === "ArrowDown") {
        const children = framesIn(from.depth + 1).filter(({ parent }) => parent === from);
        return children.sort((a, b) => b.total - a.total)[0];
    }
    const row = framesIn(from.depth);
    return row[row.indexOf(from) + (key === "ArrowLeft" ? -1 : 1)];
}
