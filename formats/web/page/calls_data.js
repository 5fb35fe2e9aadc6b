// The answer to the `calls` request; see calls.c and lib/profile/call_chart.h.

/**
 * @typedef {object} CallRow  the boxes from `first` up to `end`, in order of time
 * @property {number} first
 * @property {number} end
 *
 * @typedef {object} CallChart  the typed arrays are by box
 * @property {number} grain  shorter calls may share a box; 0 if none do
 * @property {number} leftOut
 * @property {number} mostLevels
 * @property {boolean} isDamaged
 * @property {Map<number, CallRow[]>} lanes  each with its rows, by level
 * @property {Int32Array} laneOfThread  -1 for one without calls; it may end early
 * @property {Float64Array} start
 * @property {Float64Array} end
 * @property {Float64Array} count  of the calls and the stretches off the CPU that share it
 * @property {Float64Array} calls
 * @property {Float64Array} busy
 * @property {Float64Array} longest
 * @property {Int32Array} func  of the longest call
 * @property {Int32Array} thread
 * @property {(box: number) => CallDetails} details
 *
 * @typedef {object} CallDetails
 * @property {string} kind
 * @property {string} beginning
 * @property {string} outcome
 * @property {boolean} isMixed  the box holds calls of several functions
 * @property {string} args
 * @property {string} result
 */

// The enumerations of lib/profile/events.h.
const CALL_KINDS = ["function", "region", "off the CPU", "system call"];
const CALL_BEGINNINGS = ["", "resumed", "began earlier"];
const CALL_OUTCOMES = ["", "left without return", "unfinished", "goes on"];

/**
 * @param {Uint8Array} answer
 * @returns {CallChart}
 */
function decodeCallChart(answer) {
    const split = answer.indexOf(0);
    const packed = JSON.parse(new TextDecoder().decode(answer.subarray(0, split)));
    const bytes = answer.subarray(split + 1);
    /** @param {string} name */
    const wide = (name) => decodeColumn(bytes, packed[name], new Float64Array(packed.boxCount));
    /** @param {string} name */
    const narrow = (name, length = packed.boxCount) =>
        decodeColumn(bytes, packed[name], new Int32Array(length));
    const [start, end, count, busy, longest] =
        ["gaps", "lengths", "counts", "busy", "longest"].map(wide);
    const calls = wide("waits").map((waits, box) => count[box] - waits);
    const [func, thread, flags, args, results] =
        ["functions", "threads", "flags", "arguments", "results"].map((name) => narrow(name));
    const rowSizes = narrow("rowSizes", packed.rowCount);

    /** @type {Map<number, CallRow[]>} */
    const lanes = new Map();
    let box = 0;
    narrow("rowLanes", packed.rowCount).forEach((lane, index) => {
        const row = { first: box, end: box + rowSizes[index] };
        if (!lanes.get(lane)?.push(row)) lanes.set(lane, [row]);
        for (let time = 0; box < row.end; box++) {
            if (count[box] === 1) busy[box] = longest[box] = end[box];
            start[box] += time;
            time = end[box] += start[box];
        }
    });
    const { grain, leftOut, mostLevels, isDamaged, texts } = packed;
    return {
        grain, leftOut, mostLevels, isDamaged, lanes,
        start, end, count, calls, busy, longest, func, thread,
        laneOfThread: narrow("threadLanes", packed.threadCount).map((lane) => lane - 1),
        details: (index) => ({
            kind: CALL_KINDS[flags[index] & 3],
            isMixed: Boolean(flags[index] & 4),
            beginning: CALL_BEGINNINGS[(flags[index] >> 3) & 3],
            outcome: CALL_OUTCOMES[flags[index] >> 5],
            args: texts[args[index]],
            result: texts[results[index]],
        }),
    };
}

/** @param {RequestParams} params */
async function loadCallChart(params) {
    return decodeCallChart(await load("calls", params));
}

/** @type {Promise<CallChart> | undefined} */
let callOverview;

/** All threads over the whole time. It is asked for once. */
function loadCallOverview() {
    return (callOverview ??= loadCallChart({}));
}

/**
 * The row's first box that ends at or after the time, or row.end.
 * @param {CallChart} chart
 * @param {CallRow} row
 * @param {number} time
 */
function firstBoxFrom(chart, row, time) {
    let [low, high] = [row.first, row.end];
    while (low < high) {
        const middle = (low + high) >> 1;
        if (chart.end[middle] < time) low = middle + 1;
        else high = middle;
    }
    return low;
}
