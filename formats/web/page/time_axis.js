// What the views with an axis of time share: the scale, its ticks, and dragging along it.

/** @typedef {[number, number]} TimeSpan  from and to, in ns from the start of the recording */

const TIME_AXIS_HEIGHT = 20;
const CLOCK_GAPS = [15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200];

/** Maps a span onto the pixels from 0 to `width`. */
class TimeScale {
    /**
     * @param {TimeSpan} span
     * @param {number} width
     */
    constructor([from, to], width) {
        this.from = from;
        this.to = to;
        this.width = Math.max(width, 1);
        this.pixelTime = Math.max(to - from, 1) / this.width;
    }

    /** @param {number} time */
    x(time) {
        return (time - this.from) / this.pixelTime;
    }

    /** @param {number} x */
    time(x) {
        return this.from + x * this.pixelTime;
    }
}

/**
 * @param {number} value
 * @param {number} least
 * @param {number} most
 */
function keepBetween(value, least, most) {
    return Math.max(least, Math.min(value, most));
}

/**
 * The span, moved and if need be shortened so that it lies within the bounds.
 * @param {TimeSpan} span
 * @param {TimeSpan} bounds
 * @returns {TimeSpan}
 */
function spanWithin([from, to], [first, last]) {
    const length = Math.min(to - from, last - first);
    const start = keepBetween(from, first, last - length);
    return [start, start + length];
}

/** The profile's clockStart, which the shell sets. */
const timeOfDay = { startMs: 0 };

/**
 * By the browser's clock, with no more digits than tell moments `precision` ns apart.
 * @param {number} time
 * @param {number} precision
 */
function formatClock(time, precision) {
    const date = new Date(timeOfDay.startMs + Math.round(time / 1e6));
    const local = new Date(date.getTime() - date.getTimezoneOffset() * 6e4).toISOString();
    const end = precision >= 60e9 ? 16 : precision >= 1e9 ? 19 : 23;
    return local.slice(precision >= 3 * 3600e9 ? 5 : 11, end).replace("T", " ");
}

/** @param {number} precision */
function showsClock(precision) {
    return timeOfDay.startMs > 0 && precision >= 1e6;
}

/**
 * Seconds or the time of day, with the decimals that tell moments `precision` ns apart.
 * @param {number} time
 * @param {number} precision
 */
function formatMoment(time, precision) {
    if (showsClock(precision)) return formatClock(time, precision);
    const decimals = keepBetween(9 - Math.floor(Math.log10(precision) + 1e-9), 0, 9);
    return `${(time / 1e9).toFixed(decimals)} s`;
}

/** @param {TimeSpan} span */
function formatSpan([from, to]) {
    const precision = (to - from) / 100;
    const length = formatValue("nanoseconds", to - from);
    return `${formatMoment(from, precision)} – ${formatMoment(to, precision)} (${length})`;
}

/**
 * Round times, far enough apart for their labels.
 * @param {TimeScale} scale
 */
function timeTicks(scale) {
    const least = Math.max(110 * scale.pixelTime, 1);
    const power = 10 ** Math.floor(Math.log10(least));
    let gap = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
    let past = 0; // by how much the start is past a round time
    if (showsClock(gap)) {
        if (gap > 10e9)
            gap = (CLOCK_GAPS.find((seconds) => seconds * 1e9 >= least) ??
                Math.ceil(least / 86400e9) * 86400) * 1e9;
        const zoneMs = new Date(timeOfDay.startMs).getTimezoneOffset() * 6e4;
        past = (timeOfDay.startMs - zoneMs) % (gap / 1e6) * 1e6;
    }
    const first = Math.ceil((scale.from + past) / gap);
    return Array.from({ length: Math.floor((scale.to + past) / gap) - first + 1 }, (_, i) => ({
        x: Math.round(scale.x((first + i) * gap - past)),
        text: formatMoment((first + i) * gap - past, gap),
    }));
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {TimeScale} scale
 */
function drawTimeAxis(canvas, scale) {
    const context = prepareCanvas(canvas, scale.width, TIME_AXIS_HEIGHT);
    const [line, ink] = [themeValue("--border"), themeValue("--muted")];
    context.font = `11px ${themeValue("--font")}`;
    for (const { x, text } of timeTicks(scale)) {
        context.fillStyle = line;
        context.fillRect(x, 4, 1, TIME_AXIS_HEIGHT);
        context.fillStyle = ink;
        if (x + 4 + context.measureText(text).width < scale.width)
            context.fillText(text, x + 4, 14);
    }
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {TimeScale} scale
 * @param {number} height
 */
function drawTimeGrid(context, scale, height) {
    context.fillStyle = themeValue("--hover");
    for (const { x } of timeTicks(scale)) context.fillRect(x, 0, 1, height);
}

/**
 * @typedef {object} DragHandler
 * @property {(event: PointerEvent) => void} move
 * @property {() => void} drop
 * @property {() => void} cancel
 * @property {() => void} click  the pointer was let go about where it was pressed
 */

/**
 * @param {HTMLElement} target
 * @param {(press: PointerEvent) => DragHandler | null} begin
 */
function followDrags(target, begin) {
    /** @type {{handler: DragHandler, press: PointerEvent, hasMoved: boolean} | null} */
    let drag = null;
    target.addEventListener("pointerdown", (press) => {
        const handler = press.button === 0 && !drag && begin(press);
        if (!handler) return;
        drag = { handler, press, hasMoved: false };
        target.setPointerCapture(press.pointerId);
    });
    target.addEventListener("pointermove", (event) => {
        if (!drag) return;
        const { clientX, clientY } = drag.press;
        drag.hasMoved ||= Math.hypot(event.clientX - clientX, event.clientY - clientY) > 3;
        if (!drag.hasMoved) return;
        hideTooltip();
        drag.handler.move(event);
    });
    target.addEventListener("pointerup", () => {
        const ended = drag;
        drag = null;
        if (ended?.hasMoved) ended.handler.drop();
        else ended?.handler.click();
    });
    target.addEventListener("pointercancel", () => {
        drag?.handler.cancel();
        drag = null;
    });
}

/**
 * A tooltip's table.
 * @param {[string, string][]} pairs  those with no value are left out
 */
function factList(pairs) {
    const cells = pairs.flatMap(([name, value]) =>
        value ? [element("dt", "", name), element("dd", "", value)] : []);
    return element("dl", "time-facts", ...cells);
}
