// The chart of traced calls, regions and system calls in order of time.
//
// It draws from an overview of the whole time. Where that has merged calls, a server is asked for
// the detail of what is in sight, which is then drawn in its place.

const SHORTEST_CALL_WINDOW = 100;
const CALLS_SETTLE_MS = 120;

/**
 * @param {Profile} profile
 * @returns {View | null}
 */
function makeCallsView(profile) {
    return profile.hasEvents && canLoad("calls") ? new CallsView(profile) : null;
}

/** @implements {View} */
class CallsView {
    id = "calls";
    title = "Calls in time";
    showsEmpty = true;
    /** @type {[string, string][]} */
    keys = [
        ["+ -", "Zoom, as does the wheel with Ctrl"],
        ["← → ↑ ↓", "Move"],
        ["0", "Show the whole range"],
    ];

    /** @type {Scene | null} */
    scene = null;
    /** @type {CallChart | null} */
    overview = null;
    /** @type {string | null} the threads that it was asked for */
    overviewThreads = null;
    /** @type {{chart: CallChart, span: TimeSpan, lanes: Set<number>} | null} */
    detail = null;
    /** @type {CallLanePlace[]} */
    places = [];
    /** @type {TimeSpan} */
    range = [0, 1];
    /** @type {TimeSpan} the part of the range that is in sight */
    window = [0, 1];
    scale = new TimeScale(this.window, 1);
    /** The window is ahead of the URL, which browsers do not let change at the wheel's pace. */
    isMoving = false;
    isLoading = false;
    timer = 0;
    failure = "";

    axis = element("canvas");
    canvas = element("canvas");
    corner = element("div", "lane-label muted", "Ctrl + wheel zooms, a drag moves");
    labels = element("div", "calls-labels");
    content = element("div", "", element("div", "time-row time-sticky", this.labels, this.canvas));
    scroller = element("div", "calls-lanes", this.content);
    status = element("span", "calls-status");
    legend = element("div", "legend");
    reset = button("Whole range", "Zoom all the way out (0)", () => this.jumpTo(this.range));
    adopt = button(
        "Use as range", "Make every view show this stretch of time", () => this.adoptWindow());
    zoomOut = button("−", "Zoom out (-)", () => this.zoom(2));
    zoomIn = button("+", "Zoom in (+, or the wheel with Ctrl)", () => this.zoom(1 / 2));
    element = element("section", "calls",
        element("div", "time-row time-axis", this.corner, this.axis),
        this.scroller,
        element("div", "time-bar", this.status, this.legend,
            this.zoomOut, this.zoomIn, this.reset, this.adopt));

    /** @param {Profile} profile */
    constructor(profile) {
        this.profile = profile;
        this.canvas.setAttribute("role", "img");
        this.canvas.setAttribute("aria-label", "Calls in order of time");
        followDrags(this.canvas, (press) => this.beginDrag(press));
        this.scroller.addEventListener("scroll", () => this.moveTo(this.window));
        this.canvas.addEventListener("wheel", (event) => this.turnWheel(event), { passive: false });
        this.canvas.addEventListener("pointermove", (event) => event.buttons || this.hover(event));
        this.canvas.addEventListener("pointerleave", hideTooltip);
        this.canvas.addEventListener("dblclick", (event) => this.zoomToBox(event));
        this.canvas.addEventListener("contextmenu", (event) => {
            const hit = this.boxAt(event);
            if (hit) openFunctionMenu(event, hit.chart.func[hit.box]);
        });
    }

    /** @param {Scene} scene */
    render(scene) {
        const { time, window } = scene.state;
        const threads = chosenThreads(this.profile.threads, scene.state.threads);
        const { from, to } = this.profile;
        const range = spanWithin(time ?? [from, to], [from, to]);
        if (String(range) !== String(this.range)) this.isMoving = false;
        this.scene = scene;
        this.range = range;
        if (!this.isMoving) this.window = spanWithin(window ?? range, range);
        this.loadOverview(threads);
        this.placeLanes(this.overview ? findCallLanes(this.overview, range, threads) : []);
        this.draw();
        this.settleSoon();
    }

    /**
     * If it has no room for all threads, a server is asked for the chosen ones alone.
     * @param {number[]} chosen
     */
    async loadOverview(chosen) {
        const threads =
            IS_SERVED && (this.overview?.leftOut || this.overviewThreads) ? chosen.join(".") : "";
        if (threads === this.overviewThreads) return;
        this.overviewThreads = threads;
        const chart = await this.attempt(threads ? loadCallChart({ threads }) : loadCallOverview());
        if (threads !== this.overviewThreads) return;
        this.overview = chart;
        if (this.scene) this.render(this.scene);
    }

    /** @param {Promise<CallChart>} loading */
    async attempt(loading) {
        this.failure = "";
        return loading.catch((error) => {
            this.failure = error.message;
            return null;
        });
    }

    /**
     * Makes each lane as tall as its calls in sight need, and keeps the topmost where it is.
     * During a move lanes only grow, or they would jump about under the pointer.
     * @param {CallLanePlace[]} lanes
     */
    placeLanes(lanes) {
        const { scrollTop } = this.scroller;
        const anchor = this.places.find(({ bottom }) => bottom > scrollTop);
        let bottom = 0;
        this.places = lanes.map((place) => {
            const chart = this.chartOf(place.lane);
            const levels = (chart && levelsInSpan(chart, place.lane, this.window)) || 1;
            const least = this.isMoving ? place.bottom - place.top : 0;
            const top = bottom;
            bottom += Math.max(levels * CALL_ROW_HEIGHT + CALL_LANE_GAP, least);
            return { ...place, top, bottom };
        });
        this.content.style.height = `${bottom}px`;
        const moved = this.places.find(({ lane }) => lane === anchor?.lane);
        if (!scrollTop || !anchor || !moved) return;
        if (moved.top !== anchor.top || moved.bottom !== anchor.bottom)
            this.scroller.scrollTop =
                Math.min(moved.top + scrollTop - anchor.top, moved.bottom - CALL_LANE_GAP - 1);
    }

    placesInSight() {
        const { scrollTop, clientHeight } = this.scroller;
        return this.places.filter(
            ({ top, bottom }) => bottom > scrollTop && top < scrollTop + clientHeight);
    }

    /** @param {number} lane */
    chartOf(lane) {
        const { detail, window } = this;
        const covers =
            detail?.lanes.has(lane) && detail.span[0] <= window[0] && window[1] <= detail.span[1];
        return covers ? detail?.chart : this.overview;
    }

    /** It asks for a margin on each side, so that a short move needs nothing new. */
    async loadDetail() {
        const { overview, detail } = this;
        if (!IS_SERVED || !overview?.grain || this.isLoading || this.failure) return;
        const places = this.placesInSight();
        const [from, to] = this.window;
        const length = to - from;
        const [start, end] =
            spanWithin([from - length / 2, to + length / 2], [this.profile.from, this.profile.to]);
        const isFineEnough = places.every(({ lane }) => {
            const chart = this.chartOf(lane);
            if (!chart || chart.grain <= this.scale.pixelTime) return true;
            return detail?.chart === chart && detail.span[1] - detail.span[0] < 1.5 * (end - start);
        });
        if (isFineEnough) return;
        /** @type {TimeSpan} */
        const span = [Math.floor(start), Math.ceil(end)];
        const threads = places.flatMap((place) => place.threads).join(".");
        this.isLoading = true;
        this.showStatus();
        const chart =
            await this.attempt(loadCallChart({ range: `${span[0]}ns-${span[1]}ns`, threads }));
        this.isLoading = false;
        this.detail = chart && { chart, span, lanes: new Set(places.map(({ lane }) => lane)) };
        this.draw();
        this.settleSoon();
    }

    settleSoon() {
        clearTimeout(this.timer);
        this.element.setAttribute("aria-busy", "true");
        this.timer = setTimeout(() => {
            if (this.isMoving) this.saveWindow(true);
            this.draw();
            this.loadDetail();
            this.element.setAttribute(
                "aria-busy", String(this.isLoading || !(this.overview || this.failure)));
        }, CALLS_SETTLE_MS);
    }

    isZoomed() {
        return this.window[1] - this.window[0] < this.range[1] - this.range[0];
    }

    /** @param {boolean} replace */
    saveWindow(replace) {
        this.isMoving = false;
        changeState({ window: this.isZoomed() ? this.window : null }, { replace });
    }

    /** @param {TimeSpan} window */
    moveTo([from, to]) {
        const lacking = Math.max(SHORTEST_CALL_WINDOW - (to - from), 0) / 2;
        this.window = spanWithin([from - lacking, to + lacking], this.range);
        this.isMoving = true;
        hideTooltip();
        this.draw();
        this.settleSoon();
    }

    /**
     * A move that Back undoes.
     * @param {TimeSpan} window
     */
    jumpTo(window) {
        this.moveTo(window);
        this.saveWindow(false);
    }

    /**
     * @param {number} factor  of the time in sight
     * @param {number} fixed  the time that stays in its place
     */
    zoom(factor, fixed = (this.window[0] + this.window[1]) / 2) {
        const [from, to] = this.window;
        const allowed = Math.max(factor, SHORTEST_CALL_WINDOW / (to - from));
        this.moveTo([fixed - (fixed - from) * allowed, fixed + (to - fixed) * allowed]);
    }

    /** @param {number} pixels */
    pan(pixels, [from, to] = this.window) {
        const by = pixels * this.scale.pixelTime;
        this.moveTo([from + by, to + by]);
    }

    adoptWindow() {
        const { from, to } = this.profile;
        const step = this.profile.step || 1;
        const window = this.window;
        const first = from + Math.floor((window[0] - from) / step) * step;
        const last = from + Math.ceil((window[1] - from) / step) * step;
        changeState({ time: [first, Math.min(last, to)], window });
    }

    draw() {
        const { scene, scroller } = this;
        if (!scene || this.element.hidden) return;
        this.placeLanes(this.places);
        this.scale = new TimeScale(this.window, this.content.clientWidth - this.corner.offsetWidth);
        drawTimeAxis(this.axis, this.scale);
        const height = Math.min(scroller.clientHeight, this.content.offsetHeight);
        const context = prepareCanvas(this.canvas, this.scale.width, height);
        drawTimeGrid(context, this.scale, height);
        const brush = makeCallBrush(context, this.scale, scene);
        this.labels.replaceChildren();
        for (const { lane, threads, top, bottom } of this.placesInSight()) {
            const chart = this.chartOf(lane);
            chart?.lanes.get(lane)?.forEach((row, level) => {
                const y = top + 3 + level * CALL_ROW_HEIGHT - scroller.scrollTop;
                const isInSight = y > -CALL_ROW_HEIGHT && y < height
                    && y + CALL_ROW_HEIGHT < bottom - scroller.scrollTop;
                if (isInSight) drawCallRow(brush, chart, row, y);
            });
            context.fillStyle = themeValue("--border");
            context.fillRect(0, bottom - 1 - scroller.scrollTop, this.scale.width, 1);
            const label =
                element("div", "lane-label", ...threadLaneLabel(lastNamed(this.profile, threads)));
            const labelTop = Math.min(Math.max(top, scroller.scrollTop) + 2, bottom - 20);
            label.style.top = `${labelTop - scroller.scrollTop}px`;
            this.labels.append(label);
        }
        this.legend.replaceChildren(...[...brush.legend].sort().map(
            ([name, color]) => element("span", "", swatch(color), name)));
        this.reset.disabled = this.adopt.disabled = !this.isZoomed();
        if (!this.isMoving) this.showStatus();
    }

    showStatus() {
        const { overview, scene } = this;
        if (this.failure || !overview || !scene) {
            this.status.textContent = this.failure || "Reading the calls…";
            return;
        }
        let [all, merged, found, grain] = [0, 0, 0, 0];
        for (const { lane } of this.places) {
            const chart = this.chartOf(lane) ?? overview;
            const counts =
                countCalls(chart, chart.lanes.get(lane) ?? [], this.window, scene.matches);
            all += counts.all;
            merged += counts.merged;
            found += counts.found;
            grain = Math.max(grain, counts.merged && chart.grain);
        }
        // A shared box may lie across an edge of the window.
        const isWhole = this.window[0] <= this.profile.from && this.window[1] >= this.profile.to;
        const length = formatValue("nanoseconds", this.window[1] - this.window[0]);
        const { focus, ignore, hide } = scene.state;
        const hasPatterns = focus.length + ignore.length + hide.length > 0;
        const servedRemedy = this.isLoading ? "reading them…" : "zoom in to see each";
        const remedy = IS_SERVED ? servedRemedy : "dprof serve shows each";
        this.status.textContent = this.status.title = [
            `${merged && !isWhole ? "About " : ""}${formatCounted(all, "call")} in ${length}`,
            hasPatterns && "the page's focus, ignore and hide do not apply here",
            scene.matches && `${merged ? "at least " : ""}${formatCount(found)} found`,
            merged && `${formatCount(merged)} shorter than ${formatValue("nanoseconds", grain)} `
                + `are merged into thin boxes; ${remedy}`,
            overview.leftOut && `${formatCount(overview.leftOut)} are left out, `
                + `being deeper than ${overview.mostLevels} levels or of too many threads`,
            overview.isDamaged && "some records are damaged, so calls are missing",
        ].filter(Boolean).join(" · ");
    }

    /** @param {MouseEvent} event */
    timeAt(event) {
        return this.scale.time(event.clientX - this.canvas.getBoundingClientRect().left);
    }

    /** @param {MouseEvent} event */
    boxAt(event) {
        const y = event.clientY - this.content.getBoundingClientRect().top;
        const place = this.places.find(({ bottom }) => y < bottom);
        const chart = place && this.chartOf(place.lane);
        if (!place || !chart) return null;
        const level = Math.floor((y - place.top - 3) / CALL_ROW_HEIGHT);
        const row = chart.lanes.get(place.lane)?.[level];
        const box = row ? callBoxAt(chart, row, this.scale, this.timeAt(event)) : -1;
        if (box < 0) return null;
        // The detail cuts the calls at its edges, which the overview may have whole.
        const { overview } = this;
        const wholeRow = overview?.lanes.get(place.lane)?.[level];
        if (overview && wholeRow && chart.count[box] === 1) {
            const whole = firstBoxFrom(overview, wholeRow, chart.end[box]);
            const isSame = whole < wholeRow.end && overview.start[whole] === chart.start[box];
            if (isSame && overview.count[whole] === 1) return { chart: overview, box: whole };
        }
        return { chart, box };
    }

    /** @param {PointerEvent} event */
    hover(event) {
        const hit = this.boxAt(event);
        if (hit) showTooltip(event, ...callTooltip(this.profile, hit.chart, hit.box));
        else hideTooltip();
    }

    /** @param {MouseEvent} event */
    zoomToBox(event) {
        const hit = this.boxAt(event);
        if (!hit) return;
        const [start, end] = [hit.chart.start[hit.box], hit.chart.end[hit.box]];
        const margin = (end - start) / 20;
        this.jumpTo([start - margin, end + margin]);
    }

    /**
     * @param {PointerEvent} press
     * @returns {DragHandler}
     */
    beginDrag(press) {
        const { window } = this;
        const { scrollTop } = this.scroller;
        return {
            move: (event) => {
                this.scroller.scrollTop = scrollTop + press.clientY - event.clientY;
                this.pan(press.clientX - event.clientX, window);
            },
            drop: () => this.saveWindow(true),
            cancel: () => this.moveTo(window),
            click: () => {
                const hit = this.boxAt(press);
                if (hit) changeState({ selected: hit.chart.func[hit.box] }, { replace: true });
            },
        };
    }

    /** @param {WheelEvent} event */
    turnWheel(event) {
        const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30;
        if (event.ctrlKey || event.metaKey)
            this.zoom(2 ** keepBetween((event.deltaY * unit) / 100, -1, 1), this.timeAt(event));
        else if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY))
            this.pan((event.deltaX || event.deltaY) * unit);
        else return;
        event.preventDefault();
    }

    /** @param {KeyboardEvent} event */
    onKey(event) {
        /** @type {Record<string, (() => void) | undefined>} */
        const actions = {
            "+": () => this.zoom(1 / 2),
            "=": () => this.zoom(1 / 2),
            "-": () => this.zoom(2),
            0: () => this.jumpTo(this.range),
            ArrowLeft: () => this.pan(-this.scale.width / 5),
            ArrowRight: () => this.pan(this.scale.width / 5),
            ArrowUp: () => this.scroller.scrollBy(0, -3 * CALL_ROW_HEIGHT),
            ArrowDown: () => this.scroller.scrollBy(0, 3 * CALL_ROW_HEIGHT),
        };
        actions[event.key]?.();
        return event.key in actions;
    }
}
