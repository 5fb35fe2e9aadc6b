// The timeline's lanes: one for the heap and one for each thread, and what their tooltips say.

const THREAD_LANE_HEIGHT = 18;
const HEAP_LANE_HEIGHT = 40;

/**
 * @param {Profile} profile
 * @param {number[]} threads  of one lane
 */
function lastNamed(profile, threads) {
    return profile.threads[threads[threads.length - 1]];
}

/** @param {ProfileThread} thread */
function threadLaneLabel({ name, tid }) {
    return [element("span", "lane-name", name), element("span", "lane-id", String(tid))];
}

/**
 * How many steps make one bar.
 * @param {Activity} activity
 * @param {TimeScale} scale
 */
function stepsInBar(activity, scale) {
    return Math.max(Math.ceil((2 * scale.pixelTime) / activity.step), 1);
}

/**
 * The sum of some steps, or a level at their end.
 * @param {Activity} activity
 * @param {Float64Array} values
 * @param {number} first
 * @param {number} count
 */
function barValue(activity, values, first, count) {
    const end = Math.min(first + count, values.length);
    if (activity.isLevel) return values[end - 1];
    let sum = 0;
    for (let i = first; i < end; i++) sum += values[i];
    return sum;
}

/**
 * @param {Activity} activity
 * @param {ActivitySeries} series
 * @param {number} steps
 */
function tallestBar(activity, series, steps) {
    let tallest = 0;
    for (let i = 0; i < activity.stepCount; i += steps)
        tallest = Math.max(tallest, barValue(activity, series.all, i, steps));
    return tallest;
}

/**
 * @param {Activity} activity
 * @param {TimeScale} scale
 * @param {number} full  the value of a bar that fills the lane
 */
function fullBarText(activity, scale, full) {
    const length = stepsInBar(activity, scale) * activity.step;
    const value = formatValue(activity.unit, activity.unit === "count" ? Math.ceil(full) : full);
    if (activity.isLevel) return value;
    const share = activity.unit === "nanoseconds" ? ` (${formatPercent(full, length)})` : "";
    return `${value} in ${formatValue("nanoseconds", length)}${share}`;
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {TimeScale} scale  it begins where the steps do
 * @param {number} top
 * @param {Activity} activity
 * @param {ActivitySeries} series
 * @param {number} full  the value of a bar that fills the lane
 */
function drawActivityLane(context, scale, top, activity, series, full) {
    const steps = stepsInBar(activity, scale);
    const height = THREAD_LANE_HEIGHT - 2;
    /** @param {number} step */
    const edge = (step) => Math.round((step * activity.step) / scale.pixelTime);
    /**
     * @param {string} color
     * @param {(first: number) => number} value
     */
    function drawBars(color, value) {
        context.fillStyle = themeValue(color);
        for (let i = 0; i < activity.stepCount; i += steps) {
            const share = value(i) / full;
            if (!(share > 0)) continue;
            const tall = keepBetween(share * height, 1, height);
            context.fillRect(edge(i), top + 1 + height - tall, edge(i + steps) - edge(i), tall);
        }
    }
    /** @param {Float64Array} values @param {number} first */
    const bar = (values, first) => barValue(activity, values, first, steps);
    if (activity.hasOff) drawBars("--off-cpu", (i) => bar(series.all, i));
    drawBars("--cost", (i) => bar(series.all, i) - bar(series.off, i));
    drawBars("--time-found", (i) => bar(series.found, i));
}

/**
 * @param {Activity} activity
 * @param {ActivitySeries} series
 * @param {TimeScale} scale
 * @param {number} time
 * @returns {[string, string][]}
 */
function activityFacts(activity, series, scale, time) {
    const steps = stepsInBar(activity, scale);
    const first = Math.floor((time - scale.from) / (steps * activity.step)) * steps;
    if (first >= activity.stepCount) return [];
    const [all, off, found] = [series.all, series.off, series.found].map(
        (values) => barValue(activity, values, first, steps));
    const from = scale.from + first * activity.step;
    const to = Math.min(from + steps * activity.step, scale.to);
    /** @param {number} value */
    const text = (value) => formatValue(activity.unit, value);
    return [
        ["time", formatSpan([from, to])],
        [activity.name, text(all)],
        ["on the CPU", activity.name === "wall" && activity.hasOff ? text(all - off) : ""],
        ["off the CPU", activity.name === "wall" && activity.hasOff ? text(off) : ""],
        ["found", found ? text(found) : ""],
    ];
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {TimeScale} scale
 * @param {HeapHistory} heap
 */
function drawHeapLane(canvas, scale, heap) {
    const context = prepareCanvas(canvas, scale.width, HEAP_LANE_HEIGHT);
    drawTimeGrid(context, scale, HEAP_LANE_HEIGHT);
    const most = Math.max(1, ...heap.live, ...heap.resident);
    /** @param {number[]} sizes */
    function trace(sizes) {
        context.beginPath();
        sizes.forEach((size, i) => {
            if (!size && sizes === heap.resident) return; // it was not measured
            const y = HEAP_LANE_HEIGHT - 1 - (size / most) * (HEAP_LANE_HEIGHT - 5);
            context.lineTo(scale.x(i * heap.step), y);
            context.lineTo(scale.x((i + 1) * heap.step), y);
        });
    }
    trace(heap.live);
    context.strokeStyle = themeValue("--heap");
    context.stroke();
    context.lineTo(scale.x(heap.live.length * heap.step), HEAP_LANE_HEIGHT - 1);
    context.lineTo(scale.x(0), HEAP_LANE_HEIGHT - 1);
    context.fillStyle = themeValue("--heap-soft");
    context.fill();
    trace(heap.resident);
    context.strokeStyle = themeValue("--muted");
    context.stroke();
}

/** @param {HeapHistory} heap */
function heapLaneLabel(heap) {
    const resident = Math.max(0, ...heap.resident);
    /** @param {string} kind @param {string} name @param {string} most */
    const line = (kind, name, most) =>
        element("div", "lane-label", element("span", `lane-name time-key ${kind}`, name),
            element("span", "lane-id", `peak ${most}`));
    const live = line(
        "heap", "live heap", (heap.isEstimated ? "~" : "") + formatValue("bytes", heap.peakBytes));
    return resident ? [line("resident", "resident", formatValue("bytes", resident)), live] : [live];
}

/**
 * @param {HeapHistory} heap
 * @param {number} time
 * @returns {[string, string][]}
 */
function heapFacts(heap, time) {
    const step = Math.floor(time / heap.step);
    if (!(step < heap.live.length)) return [];
    return [
        ["time", formatSpan([step * heap.step, (step + 1) * heap.step])],
        ["live heap", (heap.isEstimated ? "about " : "") + formatValue("bytes", heap.live[step])],
        ["resident", heap.resident[step] ? formatValue("bytes", heap.resident[step]) : ""],
    ];
}

/**
 * A line for each snapshot, with as much of its label as fits before the next.
 * @param {Profile} profile
 * @param {TimeScale} scale
 */
function snapshotMarks({ snapshots, heap }, scale) {
    /** @param {number} time */
    const column = (time) => Math.min(Math.round(scale.x(time)), scale.width - 1);
    const shown = snapshots.filter(({ time }) => time >= scale.from && time <= scale.to)
        .sort((a, b) => a.time - b.time)
        .map((snapshot) => ({ ...snapshot, x: column(snapshot.time) }))
        .filter(({ x }, i, all) => x !== all[i + 1]?.x);
    return shown.map(({ x, time, label, liveBytes }, i) => {
        const flag = element("span", "", label);
        const mark = element("div", "timeline-snapshot", flag);
        const live = heap ? `, with ${formatValue("bytes", liveBytes)} live` : "";
        flag.title = `Snapshot '${label}' at ${formatMoment(time, scale.pixelTime)}${live}`;
        mark.style.left = `${x}px`;
        const [before, after] = [x - (shown[i - 1]?.x ?? 0), (shown[i + 1]?.x ?? scale.width) - x];
        const pointsLeft = i === shown.length - 1 && after < Math.min(before / 2, 80);
        mark.classList.toggle("points-left", pointsLeft);
        flag.style.maxWidth = `${pointsLeft ? before / 2 : after - 1}px`;
        return mark;
    });
}
