// The strip above the other views: what each thread did when, and the choice of time and threads.

const MOST_SHOWN_LANES = 4;
const MOST_EARLIER_NAMES = 5;

/**
 * @param {Profile} profile
 * @returns {View | null}
 */
function makeTimelineView(profile) {
    const hasTimes = profile.hasEvents || profile.metrics.some((metric) => metric.hasTimeline);
    return hasTimes && profile.to > profile.from ? new TimelineView(profile) : null;
}

/** @implements {View} */
class TimelineView {
    id = "timeline";
    title = "Timeline";
    isStrip = true;
    /** @type {[string, string][]} */
    keys = [
        ["l", "Go to its lanes, where the next keys apply"],
        ["← →", "Move the range of time; with Shift, its end"],
        ["↑ ↓", "Choose a thread"],
        ["Enter", "Show only that thread; Space adds or drops it"],
        ["Backspace", "Clear the range and the threads"],
    ];

    /** @type {Scene | null} */
    scene = null;
    /** @type {Activity | null} */
    activity = null;
    /** @type {unknown[]} what the activity was made from */
    sources = [];
    /** @type {CallChart | null} */
    calls = null;
    /** @type {Map<number, ActivitySeries>} of the lanes in sight, by index; -1 is for all */
    series = new Map();
    fullBar = 0;
    cursor = 0;

    axis = element("canvas");
    heap = element("canvas");
    total = element("canvas");
    lanes = element("canvas");
    totalLabel = element("div", "lane-label");
    labels = element("div", "timeline-labels");
    legend = element("span", "timeline-legend");
    rangeText = element("span", "timeline-range");
    marks = element("div");
    selection = element("div", "timeline-selection");
    window = element("div", "timeline-window");
    overlay = element("div", "timeline-overlay", this.selection, this.window, this.marks);
    totalRow = element("div", "time-row timeline-total", this.totalLabel, this.total);
    content = element("div", "", element("div", "time-row time-sticky", this.labels, this.lanes));
    scroller = element("div", "timeline-lanes", this.content);
    fold = button("Timeline", "Show or hide the lanes", () => this.toggleFold(), "timeline-fold");
    clear =
        button("Clear", "Show the whole recording", () => this.setRange(null), "timeline-clear");

    /** @param {Profile} profile */
    constructor(profile) {
        this.profile = profile;
        this.scale = new TimeScale([profile.from, profile.to], 1);
        const rows = [element("div", "time-row time-axis", this.fold, this.axis)];
        if (profile.heap?.live.length) {
            const label = element("div", "", ...heapLaneLabel(profile.heap));
            rows.push(element("div", "time-row timeline-heap", label, this.heap));
        }
        rows.push(this.totalRow, this.scroller);
        this.body = element("div", "timeline-body", ...rows, this.overlay);
        this.element = element("section", "timeline", this.body,
            element("div", "time-bar", this.legend, this.rangeText, this.clear));
        this.fold.setAttribute("aria-expanded", "true");
        this.body.tabIndex = 0;
        this.scroller.tabIndex = -1;
        this.body.setAttribute("role", "group");
        this.body.setAttribute(
            "aria-label", "Timeline: left and right choose a range, up and down a thread");
        this.rangeText.setAttribute("aria-live", "polite");
        this.listen();
    }

    listen() {
        followDrags(this.body,
            (press) => (press.target instanceof HTMLCanvasElement ? this.beginDrag(press) : null));
        this.scroller.addEventListener("scroll", () => this.drawLanes());
        this.body.addEventListener("pointermove", (event) => event.buttons || this.hover(event));
        this.body.addEventListener("pointerleave", hideTooltip);
        this.labels.addEventListener("click", (event) => this.pickLane(this.laneAt(event), event));
        this.totalLabel.addEventListener("click", () => changeState({ threads: [] }));
        this.body.addEventListener("keydown", (event) => {
            if (event.target === this.fold || event.ctrlKey || event.metaKey || event.altKey)
                return;
            if (!this.takeKey(event)) return;
            event.preventDefault();
            event.stopPropagation();
        });
    }

    /** @param {KeyboardEvent} event */
    onKey(event) {
        if (event.key === "l") this.body.focus();
        return event.key === "l";
    }

    toggleFold() {
        this.fold.setAttribute("aria-expanded", String(!this.element.classList.toggle("folded")));
    }

    /** @param {Scene} scene */
    render(scene) {
        this.scene = scene;
        this.findActivity(scene);
        const count = this.activity?.lanes.length ?? 0;
        this.totalRow.hidden = count <= MOST_SHOWN_LANES;
        this.totalLabel.replaceChildren(element("span", "lane-name", "all threads"));
        this.content.style.height = `${count * THREAD_LANE_HEIGHT}px`;
        this.scroller.style.height = `${Math.min(count, MOST_SHOWN_LANES) * THREAD_LANE_HEIGHT}px`;
        const width = this.content.clientWidth - this.fold.offsetWidth;
        if (width !== this.scale.width) this.fullBar = 0;
        this.scale = new TimeScale([this.profile.from, this.profile.to], width);
        this.overlay.style.width = `${width}px`;
        drawTimeAxis(this.axis, this.scale);
        if (this.profile.heap) drawHeapLane(this.heap, this.scale, this.profile.heap);
        this.marks.replaceChildren(...snapshotMarks(this.profile, this.scale));
        if (this.activity) this.fullBar ||= this.findFullBar(this.activity);
        this.drawTotal();
        this.drawLanes();
        this.showLegend(scene);
        this.showRange(scene.state.time);
        this.place(this.window, scene.state.view === "calls" ? scene.state.window : null);
    }

    /**
     * A metric that has only sums is stood in for by the nearest that has times.
     * @param {Scene} scene
     */
    findActivity({ metric, matches, state }) {
        const { metrics, hasEvents } = this.profile;
        const alike = metrics.filter((each) => metric.isHeap && each.isLevel);
        const timed = [metric, ...alike, ...metrics].find((each) => each.hasTimeline);
        const ofCalls = hasEvents && (!timed || (metric.isOfCalls && !metric.hasTimeline));
        /** @type {unknown[]} */
        const sources = ofCalls
            ? [this.calls]
            : [timed, state.search, JSON.stringify([state.focus, state.ignore])];
        if (sources.every((source, i) => source === this.sources[i])) return;
        this.sources = sources;
        this.series.clear();
        this.fullBar = 0;
        if (!ofCalls && timed) {
            const kept = keptStacks(this.profile.functions, this.profile.tree, state);
            this.activity = metricActivity(this.profile, timed, kept, matches);
            return;
        }
        this.activity = this.calls && callActivity(this.profile, this.calls);
        if (this.calls) return;
        loadCallOverview().then((calls) => {
            this.calls = calls;
            if (this.scene) this.render(this.scene);
        }, (error) => this.legend.replaceChildren(error.message));
    }

    /** @param {Scene} scene */
    showLegend({ matches }) {
        const name = this.activity?.name;
        /** @param {string} kind @param {string} text */
        const key = (kind, text) => element("span", `time-key ${kind}`, text);
        if (!name) this.legend.replaceChildren("Reading the calls…");
        else if (name === "off-cpu") this.legend.replaceChildren(key("off", "off the CPU"));
        else if (this.activity?.hasOff)
            this.legend.replaceChildren(key("on", "on the CPU"), key("off", "off the CPU"));
        else this.legend.replaceChildren(key("on", name));
        if (matches && this.sources[0] !== this.calls)
            this.legend.append(key("found", "found by the search"));
        if (this.activity && this.fullBar)
            this.legend.append(element("span", "timeline-scale",
                `a thread's full bar is ${fullBarText(this.activity, this.scale, this.fullBar)}`));
    }

    /**
     * @param {Activity} activity
     * @param {number} lane  -1 for all
     */
    seriesOf(activity, lane) {
        if (this.series.size > 256) this.series.clear();
        const series =
            this.series.get(lane) ?? activity.series(activity.lanes[lane] ?? activity.lanes.flat());
        this.series.set(lane, series);
        return series;
    }

    drawTotal() {
        const { activity, scale } = this;
        if (!activity || this.totalRow.hidden) return;
        const context = prepareCanvas(this.total, scale.width, THREAD_LANE_HEIGHT);
        drawTimeGrid(context, scale, THREAD_LANE_HEIGHT);
        const series = this.seriesOf(activity, -1);
        const steps = stepsInBar(activity, scale);
        // Waiting threads would dwarf the work, so the time on the CPU sets the height.
        const all = activity.name === "wall"
            ? series.all.map((value, i) => value - series.off[i])
            : series.all;
        const full = tallestBar(activity, { ...series, all }, steps);
        drawActivityLane(context, scale, 0, activity, series, Math.max(full, this.fullBar));
    }

    /**
     * All threads' lanes have one scale: their tallest bar, or at most a thread that never stops.
     * @param {Activity} activity
     */
    findFullBar(activity) {
        const steps = stepsInBar(activity, this.scale);
        const limit = activity.unit === "nanoseconds" ? steps * activity.step : Infinity;
        let tallest = 0;
        for (const threads of activity.lanes) {
            tallest = Math.max(tallest, tallestBar(activity, activity.series(threads), steps));
            if (tallest >= limit) return limit;
        }
        return tallest;
    }

    /** Only the lanes in sight exist, so that thousands of threads cost nothing. */
    drawLanes() {
        const { activity, scale } = this;
        const height = this.scroller.clientHeight;
        const context = prepareCanvas(this.lanes, scale.width, height);
        this.labels.replaceChildren();
        if (!activity) return;
        drawTimeGrid(context, scale, height);
        const chosen =
            new Set(chosenThreads(this.profile.threads, this.scene?.state.threads ?? []));
        const first = Math.floor(this.scroller.scrollTop / THREAD_LANE_HEIGHT);
        activity.lanes.slice(first, first + MOST_SHOWN_LANES + 1).forEach((threads, i) => {
            const top = (first + i) * THREAD_LANE_HEIGHT - this.scroller.scrollTop;
            const isChosen = threads.some((thread) => chosen.has(thread));
            const isLeftOut = chosen.size > 0 && !isChosen;
            context.globalAlpha = isLeftOut ? 0.3 : 1;
            drawActivityLane(
                context, scale, top, activity, this.seriesOf(activity, first + i), this.fullBar);
            const label =
                element("div", "lane-label", ...threadLaneLabel(lastNamed(this.profile, threads)));
            label.classList.toggle("chosen", isChosen);
            label.classList.toggle("cursor", first + i === this.cursor);
            label.style.top = `${top}px`;
            this.labels.append(label);
        });
    }

    /**
     * @param {HTMLElement} box
     * @param {TimeSpan | null} span
     */
    place(box, span) {
        box.hidden = !span;
        if (!span) return;
        const [left, right] =
            span.map((time) => Math.round(keepBetween(this.scale.x(time), 0, this.scale.width)));
        box.style.left = `${left}px`;
        box.style.width = `${right - left}px`;
    }

    /** @param {TimeSpan | null} range */
    showRange(range) {
        this.place(this.selection, range);
        this.clear.hidden = !range;
        this.rangeText.textContent =
            range ? formatSpan(range) : "Drag to choose a range; click a thread to choose it";
    }

    /** @param {TimeSpan | null} range */
    setRange(range) {
        const isWhole = range && range[0] <= this.profile.from && range[1] >= this.profile.to;
        changeState({ time: isWhole ? null : range, window: null });
        this.showRange(currentState().time);
    }

    /**
     * Values are kept in steps, so a range that ends on them is exactly what the views show.
     * @param {number} one  of its ends
     * @param {number} other
     * @returns {TimeSpan}
     */
    snapped(one, other) {
        const { from, to } = this.profile;
        const step = this.profile.step || 1;
        const count = Math.ceil((to - from) / step);
        /** @param {number} time */
        const nearest = (time) => (time >= to ? count : Math.round((time - from) / step));
        const first = keepBetween(nearest(Math.min(one, other)), 0, count - 1);
        const end = keepBetween(nearest(Math.max(one, other)), first + 1, count);
        return [from + first * step, Math.min(from + end * step, to)];
    }

    /** @param {MouseEvent} event */
    timeAt(event) {
        return this.scale.time(event.clientX - this.axis.getBoundingClientRect().left);
    }

    /** @param {MouseEvent} event */
    laneAt(event) {
        return Math.floor(
            (event.clientY - this.content.getBoundingClientRect().top) / THREAD_LANE_HEIGHT);
    }

    /**
     * Which end of the range is under the pointer, or -1.
     * @param {MouseEvent} event
     */
    gripAt(event) {
        const time = this.timeAt(event);
        const reach = 4 * this.scale.pixelTime;
        return this.scene?.state.time?.findIndex((end) => Math.abs(end - time) < reach) ?? -1;
    }

    /**
     * @param {PointerEvent} press
     * @returns {DragHandler}
     */
    beginDrag(press) {
        const old = currentState().time;
        const grip = this.gripAt(press);
        const anchor = old && grip >= 0 ? old[1 - grip] : this.timeAt(press);
        const isOnLane = press.target === this.lanes;
        let range = old;
        return {
            move: (event) => this.showRange((range = this.snapped(anchor, this.timeAt(event)))),
            drop: () => this.setRange(range),
            cancel: () => this.showRange(old),
            click: () =>
                (isOnLane ? this.pickLane(this.laneAt(press), press) : this.setRange(null)),
        };
    }

    /**
     * @param {number} lane
     * @param {{ctrlKey?: boolean, metaKey?: boolean, shiftKey?: boolean}} held  any toggles it
     */
    pickLane(lane, held) {
        const threads = this.activity?.lanes[lane];
        if (!threads) return;
        this.cursor = lane;
        const old = currentState().threads;
        const together = keptThreads(this.profile.threads, threads);
        const others = old.filter((each) => !together[each]);
        const toggled =
            others.length < old.length ? others : [...others, ...threads].sort((a, b) => a - b);
        if (held.ctrlKey || held.metaKey || held.shiftKey) changeState({ threads: toggled });
        else changeState({ threads: old.length && !others.length ? [] : threads });
    }

    /** @param {PointerEvent} event */
    hover(event) {
        const { activity, profile } = this;
        const time = this.timeAt(event);
        this.body.classList.toggle("on-grip", this.gripAt(event) >= 0);
        const isOnLane = event.target instanceof Node && this.content.contains(event.target);
        const lane = isOnLane ? this.laneAt(event) : -1;
        const threads = event.target === this.total ? [] : activity?.lanes[lane];
        if (event.target === this.heap && profile.heap) {
            showTooltip(event, element("b", "", "Highest size, of all processes"),
                factList(heapFacts(profile.heap, time)));
        } else if (activity && threads) {
            const named = lastNamed(profile, threads);
            const earlier = threads.slice(0, -1).map((thread) => profile.threads[thread].name);
            if (earlier.length > MOST_EARLIER_NAMES)
                earlier.splice(MOST_EARLIER_NAMES, Infinity, "…");
            const facts = time < profile.from
                ? []
                : activityFacts(activity, this.seriesOf(activity, lane), this.scale, time);
            const owner = named ? `${named.tid} of ${named.process} (${named.pid})` : "";
            showTooltip(event, element("b", "", named?.name ?? "All threads"),
                factList([["thread", owner], ["also named", earlier.join(", ")], ...facts]));
        } else {
            hideTooltip();
        }
    }

    /** @param {number} by */
    moveCursor(by) {
        this.cursor = keepBetween(this.cursor + by, 0, (this.activity?.lanes.length ?? 0) - 1);
        const top = this.cursor * THREAD_LANE_HEIGHT;
        const least = top + THREAD_LANE_HEIGHT - this.scroller.clientHeight;
        this.scroller.scrollTop = keepBetween(this.scroller.scrollTop, least, top);
        this.drawLanes();
    }

    /**
     * Without a range, it begins one at the side that the key points away from.
     * @param {number} direction
     * @param {boolean} endOnly
     */
    moveRange(direction, endOnly) {
        const { from, to } = this.profile;
        const step = this.profile.step || 1;
        const stride = Math.ceil((to - from) / 50 / step) * step;
        const old = currentState().time;
        const by = direction * stride;
        const edge = direction > 0 ? from : to;
        if (!old) this.setRange(this.snapped(edge, edge + 5 * by));
        else if (endOnly) this.setRange(this.snapped(old[0], Math.max(old[1] + by, old[0])));
        else this.setRange(this.snapped(...spanWithin([old[0] + by, old[1] + by], [from, to])));
    }

    /** @param {KeyboardEvent} event */
    takeKey(event) {
        /** @type {Record<string, (() => void) | undefined>} */
        const actions = {
            ArrowLeft: () => this.moveRange(-1, event.shiftKey),
            ArrowRight: () => this.moveRange(1, event.shiftKey),
            ArrowUp: () => this.moveCursor(-1),
            ArrowDown: () => this.moveCursor(1),
            PageUp: () => this.moveCursor(-MOST_SHOWN_LANES),
            PageDown: () => this.moveCursor(MOST_SHOWN_LANES),
            Home: () => this.moveCursor(-Infinity),
            End: () => this.moveCursor(Infinity),
            Enter: () => this.pickLane(this.cursor, {}),
            " ": () => this.pickLane(this.cursor, { shiftKey: true }),
            Backspace: () => changeState({ time: null, window: null, threads: [] }),
            Escape: () => this.body.blur(),
        };
        actions[event.key]?.();
        return event.key in actions;
    }
}
