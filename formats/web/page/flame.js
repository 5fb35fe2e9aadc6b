// The flame graph. The root is at the top, so the picture starts in sight and scrolls like a page.

/** Chooses between the two directions of the flame graph and the call tree. */
function makeDirectionSwitch() {
    const choices = [
        button("Top down", "From the roots to their callees (v)", () => setInverted(false)),
        button("Inverted", "From the leaves to their callers (v)", () => setInverted(true)),
    ];
    return {
        element: element("div", "segments", ...choices),
        /** @param {State} state */
        render: ({ inverted }) => choices.forEach((choice, index) =>
            choice.setAttribute("aria-pressed", String(index === Number(inverted)))),
    };
}

function resetZoom() {
    changeState({ zoom: [] });
}

/** @param {boolean} inverted */
function setInverted(inverted) {
    if (inverted !== currentState().inverted) changeState({ inverted, zoom: [] });
}

/**
 * @param {Branch} branch
 * @param {FlameLayout} layout
 */
function frameTooltip(branch, { zoomed, callTree }) {
    const { slice } = callTree;
    const { unit } = slice.metric;
    const func = slice.functions[branch.func];
    /** @type {(title: string, cost: number) => string[]} */
    const line = (title, cost) =>
        [title, formatValue(unit, cost), formatPercent(cost, slice.total)];
    const lines = [line("Total", branch.total)];
    if (func && !callTree.inverted) lines.push(line("Self", branch.self));
    if (zoomed.parent && branch.depth > zoomed.depth)
        lines.push(["Of the zoomed frame", "", formatPercent(branch.total, zoomed.total)]);
    if (slice.base) {
        const { baseTotal, total } = branch;
        const isReal = isSignificant(slice.metric, baseTotal, total);
        const change = isReal ? "Change" : "Change, within noise";
        lines.push(["Before", formatValue(unit, baseTotal), ""],
            [change, formatChange(unit, baseTotal, total), formatChangePercent(baseTotal, total)]);
    }
    const place = func ? [placeText(func), branch.inlined ? "inlined" : ""] : [];
    return [
        element("div", "tooltip-name", func?.label ?? "all"),
        element("div", "muted", place.filter(Boolean).join(" · ")),
        element("div", "tooltip-figures", ...lines.flat().map((text) => element("span", "", text))),
    ];
}

class FlameView {
    id = "flame";
    title = "Flame graph";
    /** @type {[string, string][]} */
    keys = [
        ["← ↑ ↓ →", "Move between frames"],
        ["Enter", "Zoom to the frame"],
        ["Backspace", "Zoom out by one frame"],
        ["0", "Reset the zoom"],
    ];

    canvas = element("canvas");
    outline = element("div", "flame-outline");
    sheet = element("div", "flame-sheet", this.canvas, this.outline);
    scroller = element("div", "flame-scroller", this.sheet);
    direction = makeDirectionSwitch();
    reset = button("Reset zoom", "Show the whole graph (0)", resetZoom);
    remark = element("span", "flame-remark muted");
    legend = element("div", "legend");
    element = element("div", "flame",
        element("div", "view-bar", this.direction.element, this.reset, this.remark, this.legend),
        this.scroller);

    /** @type {{scene: Scene, layout: FlameLayout} | null} */
    shown = null;
    /** @type {Branch | null} the frame that the keys are on */
    cursor = null;

    constructor() {
        this.canvas.setAttribute("role", "img");
        this.canvas.setAttribute("aria-label", "Flame graph; the call tree has the same as text");
        this.scroller.addEventListener("scroll", () => this.paint());
        this.canvas.addEventListener("mousemove", (event) => this.point(event));
        this.canvas.addEventListener("mouseleave", () => this.point(null));
        this.canvas.addEventListener("click", (event) => {
            const branch = this.boxUnder(event)?.branch;
            if (branch) this.zoomTo(branch);
        });
        this.canvas.addEventListener("contextmenu", (event) => {
            const func = this.boxUnder(event)?.branch?.func ?? -1;
            if (func >= 0) openFunctionMenu(event, func);
        });
    }

    /** @param {Scene} scene */
    render(scene) {
        const { slice, state } = scene;
        const callTree = callTreeOf(slice, state.inverted);
        const zoomed = branchAt(callTree, state.zoom);
        const width = this.sheet.clientWidth;
        const before = this.shown?.layout;
        const isNewZoom = before?.zoomed !== zoomed;
        const layout = isNewZoom || before.width !== width
            ? newFlameLayout(callTree, zoomed, width) : before;
        this.shown = { scene, layout };
        if (isNewZoom) {
            const rowsAbove = Math.floor(this.scroller.clientHeight / FLAME_ROW / 3);
            const top = Math.max(0, zoomed.depth - rowsAbove) * FLAME_ROW;
            this.cursor = null;
            this.sheet.style.minHeight = top ? `${top + this.scroller.clientHeight}px` : "";
            this.scroller.scrollTop = top;
            hideTooltip();
        }
        this.paint();
        this.direction.render(state);
        this.reset.hidden = !zoomed.parent;
        this.remark.textContent = this.remarkOn(layout);
        const frames = layout.rows.flat().flatMap(({ branch }) => branch ?? []);
        this.legend.replaceChildren(...legendOf(slice, frames));
    }

    /** @param {FlameLayout} layout */
    remarkOn({ zoomed, callTree: { slice } }) {
        const cost = formatValue(slice.metric.unit, zoomed.total);
        if (zoomed.parent) return `${cost}, ${formatPercent(zoomed.total, slice.total)} of all`;
        return slice.base ? "Widths are the costs now; the table also has what is gone" : "";
    }

    paint() {
        if (!this.shown) return;
        const { scene, layout } = this.shown;
        const rowsAhead = 100;
        const { scrollTop: top, clientHeight: height } = this.scroller;
        extendFlameLayout(layout, (top + height) / FLAME_ROW + rowsAhead);
        this.sheet.style.height = `${Math.max(height, layout.rows.length * FLAME_ROW)}px`;
        paintFlame(this.canvas, layout, { top: this.scroller.scrollTop, height }, scene);
        this.mark(this.cursor);
    }

    /** @param {Branch | null} branch */
    mark(branch) {
        const row = branch && this.shown?.layout.rows[branch.depth];
        const box = row?.find((each) => each.branch === branch);
        this.outline.hidden = !box;
        if (!box || !branch) return;
        this.outline.style.translate = `${Math.round(box.left)}px ${branch.depth * FLAME_ROW}px`;
        this.outline.style.width = `${Math.round(box.right) - Math.round(box.left) - 1}px`;
        this.outline.style.height = `${FLAME_ROW - 1}px`;
    }

    /** @param {MouseEvent} event */
    boxUnder({ clientX, clientY }) {
        const { left, top } = this.sheet.getBoundingClientRect();
        const row = Math.floor((clientY - top) / FLAME_ROW);
        return this.shown && flameBoxAt(this.shown.layout, row, clientX - left);
    }

    /** @param {MouseEvent | null} event */
    point(event) {
        const box = event && this.boxUnder(event);
        this.mark(box?.branch ?? this.cursor);
        this.canvas.classList.toggle("is-pointing", Boolean(box?.branch));
        if (!box || !this.shown) hideTooltip();
        else if (!box.branch) showTooltip(event, "Frames too narrow to draw; zoom in to see them");
        else showTooltip(event, ...frameTooltip(box.branch, this.shown.layout));
    }

    /** @param {Branch} branch */
    zoomTo(branch) {
        changeState({ zoom: pathTo(branch), selected: branch.func });
    }

    /** @param {Branch} branch */
    moveTo(branch) {
        this.cursor = branch;
        this.mark(branch);
        this.outline.scrollIntoView({ block: "nearest" });
        changeState({ selected: branch.func }, { replace: true });
        if (!this.shown) return;
        const { left, bottom } = this.outline.getBoundingClientRect();
        const content = frameTooltip(branch, this.shown.layout);
        showTooltip({ clientX: left, clientY: bottom - FLAME_ROW / 2 }, ...content);
    }

    /** @param {KeyboardEvent} event */
    onKey({ key }) {
        if (!this.shown) return false;
        const { layout } = this.shown;
        const from = this.cursor ?? layout.zoomed;
        if (key.startsWith("Arrow")) this.moveTo(flameNeighbour(layout, from, key) ?? from);
        else if (key === "Enter") this.zoomTo(from);
        else if (key === "Backspace") this.zoomTo(layout.zoomed.parent ?? layout.zoomed);
        else if (key === "0" || (key === "Escape" && layout.zoomed.parent)) resetZoom();
        else return false;
        return true;
    }
}

/** @returns {View} */
function makeFlameView() {
    return new FlameView();
}
