// Lays out and draws the chart of calls, and words its tooltips.

const CALL_ROW_HEIGHT = 17;
const CALL_LANE_GAP = 7;
const REGION_COLOR = "#e6d98a";

/** @type {Record<string, FunctionKind | undefined>} */
const CALL_HUES = { "system call": "kernel", "off the CPU": "wait" };

/**
 * @typedef {object} CallLanePlace
 * @property {number} lane
 * @property {number[]} threads  several if it took other names
 * @property {number} top
 * @property {number} bottom
 */

/**
 * How many of a lane's levels it takes to show its calls in a span of time.
 * @param {CallChart} chart
 * @param {number} lane
 * @param {TimeSpan} span
 */
function levelsInSpan(chart, lane, [from, to]) {
    return 1 + (chart.lanes.get(lane) ?? []).map((row) => {
        const box = firstBoxFrom(chart, row, from);
        return box < row.end && chart.start[box] < to;
    }).lastIndexOf(true);
}

/**
 * The lanes of the chosen threads that have calls in the range. They have no height yet.
 * @param {CallChart} chart
 * @param {TimeSpan} range
 * @param {number[]} chosen  empty for all
 * @returns {CallLanePlace[]}
 */
function findCallLanes(chart, range, chosen) {
    /** @type {Map<number, number[]>} */
    const threadsOfLanes = new Map();
    chart.laneOfThread.forEach((lane, thread) => {
        if (!threadsOfLanes.get(lane)?.push(thread)) threadsOfLanes.set(lane, [thread]);
    });
    const wanted = new Set(chosen.map((thread) => chart.laneOfThread[thread]));
    return [...chart.lanes.keys()]
        .filter((lane) => (!wanted.size || wanted.has(lane)) && levelsInSpan(chart, lane, range))
        .map((lane) => ({ lane, threads: threadsOfLanes.get(lane) ?? [], top: 0, bottom: 0 }));
}

/**
 * @typedef {object} CallBrush
 * @property {CanvasRenderingContext2D} context
 * @property {TimeScale} scale
 * @property {Scene} scene
 * @property {(chart: CallChart, box: number) => string} color
 * @property {string} fadedInk
 * @property {Map<string, string>} legend  a colour for each kind of box that it has drawn
 */

/**
 * @param {CanvasRenderingContext2D} context
 * @param {TimeScale} scale
 * @param {Scene} scene
 * @returns {CallBrush}
 */
function makeCallBrush(context, scale, scene) {
    context.font = `11px ${themeValue("--font")}`;
    const faded = themeValue("--hover");
    /** @type {Map<number, string>} */
    const colors = new Map();
    /** @type {Map<string, string>} */
    const legend = new Map();
    /** @param {CallChart} chart @param {number} box */
    function color(chart, box) {
        const id = chart.func[box];
        if (scene.matches && !scene.matches[id]) return faded;
        let known = colors.get(id);
        if (!known) {
            const { kind } = chart.details(box);
            const func = scene.profile.functions[id];
            const hue = CALL_HUES[kind] ?? func.kind;
            const { name, from, to } = FRAME_KINDS[hue];
            known = kind === "region" ? REGION_COLOR : functionColor({ ...func, kind: hue });
            legend.set(kind === "function" ? name : kind,
                kind === "region" ? REGION_COLOR : blendColors(from, to, 0.5));
            colors.set(id, known);
        }
        return known;
    }
    return { context, scale, scene, color, legend, fadedInk: themeValue("--muted") };
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {string} text
 * @param {number} left
 * @param {number} top
 * @param {number} width
 */
function drawCallLabel(context, text, left, top, width) {
    const room = width - 7;
    let shown = text.slice(0, Math.ceil(room / 3));
    for (let length = shown.length, wide;
         length > 1 && (wide = context.measureText(shown).width) > room;) {
        length = Math.min(length - 1, Math.floor((length * room) / wide));
        shown = `${text.slice(0, length)}…`;
    }
    context.fillText(shown, left + 4, top + 12, room);
}

/**
 * @param {Profile} profile
 * @param {CallChart} chart
 * @param {number} box
 */
function callBoxText(profile, chart, box) {
    const { label } = profile.functions[chart.func[box]];
    const { isMixed, beginning, args, result } = chart.details(box);
    const [calls, waits] = [chart.calls[box], chart.count[box] - chart.calls[box]];
    if (waits && calls + waits > 1)
        return (calls ? `${formatCounted(calls, "call")}, ` : "") + formatCounted(waits, "wait");
    if (calls > 1) return formatCounted(calls, "call") + (isMixed ? "" : ` of ${label}`);
    return beginning ? label : label + (args && `(${args})`) + (result && ` = ${result}`);
}

/**
 * A box of several calls is thin, and the paler the less of its time they fill. Slivers among such
 * boxes are thin too, or the row would be ragged.
 * @param {CallBrush} brush
 * @param {CallChart} chart
 * @param {CallRow} row
 * @param {number} top
 */
function drawCallRow(brush, chart, row, top) {
    const { context, scale, scene } = brush;
    let drawnTo = -1;
    for (let box = firstBoxFrom(chart, row, scale.from);
         box < row.end && chart.start[box] <= scale.to; box++) {
        const left = Math.floor(Math.max(scale.x(chart.start[box]), 0));
        const right =
            Math.max(Math.floor(Math.min(scale.x(chart.end[box]), scale.width)), left + 1);
        const isFound = scene.matches?.[chart.func[box]];
        if (right <= drawnTo && !isFound) continue;
        const from = isFound ? left : Math.max(left, drawnTo);
        const width = right - from;
        const isShared = chart.count[box] > 1;
        const inset = isShared || (chart.grain > scale.pixelTime / 16 && width < 3) ? 2 : 0;
        const filled = chart.busy[box] / (chart.end[box] - chart.start[box] || 1);
        context.globalAlpha = isShared && !isFound ? 0.45 + 0.55 * filled : 1;
        context.fillStyle = brush.color(chart, box);
        context.fillRect(
            from, top + inset, width > 3 ? width - 1 : width, CALL_ROW_HEIGHT - 1 - 2 * inset);
        context.globalAlpha = 1;
        drawnTo = right;
        if (width < 28) continue;
        context.fillStyle = scene.matches && !isFound ? brush.fadedInk : FRAME_INK;
        drawCallLabel(context, callBoxText(scene.profile, chart, box), from, top, width);
    }
}

/**
 * The box of the row that is at the time, or within two pixels of it; or -1.
 * @param {CallChart} chart
 * @param {CallRow} row
 * @param {TimeScale} scale
 * @param {number} time
 */
function callBoxAt(chart, row, scale, time) {
    const next = firstBoxFrom(chart, row, time);
    const after = next < row.end ? chart.start[next] - time : Infinity;
    const before = next > row.first ? time - chart.end[next - 1] : Infinity;
    if (Math.min(before, after) > 2 * scale.pixelTime) return -1;
    return after <= before ? next : next - 1;
}

/**
 * @param {Profile} profile
 * @param {CallChart} chart
 * @param {number} box
 */
function callTooltip(profile, chart, box) {
    const { label, module } = profile.functions[chart.func[box]];
    const { kind, isMixed, beginning, outcome, args, result } = chart.details(box);
    const thread = profile.threads[chart.thread[box]];
    /** @param {number} time */
    const duration = (time) => (time ? formatValue("nanoseconds", time) : "0 ns");
    /** @type {[string, string][]} */
    const place =
        [["start", formatMoment(chart.start[box], 1)], ["thread", `${thread.name} ${thread.tid}`]];
    if (chart.count[box] > 1) {
        const length = chart.end[box] - chart.start[box];
        return [element("b", "", `${callBoxText(profile, chart, box)}, merged`), factList([
            ["together", `${duration(chart.busy[box])} of ${duration(length)}`],
            ["longest", duration(chart.longest[box]) + (isMixed ? `, ${label}` : "")],
            ...place,
        ])];
    }
    const isCut = outcome === "goes on" || outcome === "unfinished";
    return [element("b", "", label), factList([
        ["duration", (isCut ? "at least " : "") + duration(chart.longest[box])],
        ["arguments", args],
        ["result", result],
        ...place,
        kind === "function" ? ["module", module] : ["kind", kind],
        ["note", [beginning, outcome].filter(Boolean).join(", ")],
    ])];
}

/**
 * @param {CallChart} chart
 * @param {CallRow[]} rows
 * @param {TimeSpan} span
 * @param {Uint8Array | null} matches
 */
function countCalls(chart, rows, [from, to], matches) {
    const counts = { all: 0, merged: 0, found: 0 };
    for (const row of rows)
        for (let box = firstBoxFrom(chart, row, from); box < row.end && chart.start[box] < to;
             box++) {
            const count = chart.calls[box];
            counts.all += count;
            counts.merged += chart.count[box] > 1 ? count : 0;
            if (matches?.[chart.func[box]])
                counts.found += chart.details(box).isMixed ? 1 : chart.count[box];
        }
    return counts;
}
