// Gets the page's data, from the server or from the file itself, and decodes the profile.
// Texts are untrusted: they reach the page through textContent alone.
/// <reference lib="es2022" />
"use strict";

/**
 * @typedef {"count" | "nanoseconds" | "bytes"} Unit
 * @typedef {"program" | "library" | "kernel" | "jit" | "wait" | "marker"} FunctionKind
 *
 * @typedef {object} ProfileFunction Its index is the id that requests use.
 * @property {string} label
 * @property {string} name The label without what sets it apart from namesakes.
 * @property {string} module Empty for what is not code.
 * @property {string} file
 * @property {number} line
 * @property {FunctionKind} kind
 * @property {string} [whyNoCode] Empty if a server may have its code.
 *
 * @typedef {object} ProfileThread Its index is the id that requests use.
 * @property {string} name
 * @property {number} tid
 * @property {string} process
 * @property {number} pid
 * @property {boolean} inBase It is a thread of the profile that is compared with.
 * @property {boolean} isIdle
 * @property {boolean} isSelected The command line's selection keeps it.
 *
 * @typedef {object} StackTree Stacks merged by function, depth first, siblings in order of label.
 *     Node 0 is the root. The nodes beneath n are n + 1 up to end[n]; its first child is n + 1,
 *     and the sibling after child c is end[c].
 * @property {number} count
 * @property {Int32Array} parent -1 at the root.
 * @property {Int32Array} func -1 at the root.
 * @property {Int32Array} end
 * @property {Int32Array} depth 0 at the root.
 * @property {Uint8Array} inlined 1 if it is in every stack that passes through here.
 *
 * @typedef {object} SampleRows Each pair of a node and a thread that has a value, in that order.
 * @property {number} count
 * @property {Int32Array} node
 * @property {Int32Array} thread
 *
 * @typedef {object} MetricTimeline Values by row and step, in that order. Step s begins at
 *     profile.from + s * profile.step. The base has no part in it.
 * @property {number} count
 * @property {number} stepCount The profile's.
 * @property {Int32Array} row
 * @property {Int32Array} step
 * @property {Float64Array} value For a level, the change within the step.
 *
 * @typedef {object} NoiseRule The NoiseRule of comparison.h; see isSignificant.
 * @property {number} grain
 * @property {number} baseGrain
 * @property {boolean} sharesSamples
 * @property {number} turnover
 * @property {number} deviations
 * @property {number} tolerance
 * @property {number} drift
 *
 * @typedef {object} MetricFacts
 * @property {string} name
 * @property {Unit} unit
 * @property {string} summary The line under a report's title.
 * @property {string[]} notes What was lost or not seen, and how noise is judged.
 * @property {number} total Of what the command line selected.
 * @property {number} unfilteredTotal
 * @property {boolean} isEstimated
 * @property {boolean} isHeap
 * @property {boolean} isLevel Its timeline holds changes, whose sum up to a time is the value.
 * @property {boolean} isOfCalls
 * @property {boolean} countsLeaves A hidden function's value does not pass to its caller.
 * @property {boolean} hasTimeline
 * @property {NoiseRule | null} noise Null without a base.
 *
 * @typedef {object} MetricValues Each is decoded when it is first read.
 * @property {Float64Array} values By row; 0 in the rows of the base's threads.
 * @property {Float64Array | null} base By row; 0 in all others. Null without a base.
 * @property {MetricTimeline | null} timeline
 *
 * @typedef {MetricFacts & MetricValues} ProfileMetric
 *
 * @typedef {object} HeapHistory Of all processes and the whole recording, whatever is selected.
 * @property {number} step Step s begins at s * step.
 * @property {number[]} live The most bytes in each step.
 * @property {number[]} resident
 * @property {number} peakTime
 * @property {number} peakBytes
 * @property {boolean} isEstimated
 *
 * @typedef {object} ProfileFacts Times are in ns from the start of the recording.
 * @property {string} title
 * @property {{metric: string, inverted: boolean}} first The state to start in.
 * @property {[string, string][]} facts Of the recording: a name and a value, ready to show.
 * @property {string[]} selection What the command line selected, as its options.
 * @property {{path: string, isNormalized: boolean} | null} base
 * @property {number} duration Of the whole recording; 0 if it is not known.
 * @property {number} clockStart In ms since 1970, if times are to be shown by the clock; else 0.
 * @property {number} from The stretch that the values are of.
 * @property {number} to
 * @property {number} step Of the timelines; 0 if there are none.
 * @property {number} stepCount
 * @property {boolean} hasEvents There are traced calls or system calls in order of time.
 * @property {ProfileThread[]} threads
 * @property {HeapHistory | null} heap
 * @property {{time: number, label: string, liveBytes: number}[]} snapshots
 *
 * @typedef {object} ProfileTables
 * @property {ProfileFunction[]} functions
 * @property {StackTree} tree
 * @property {SampleRows} rows
 * @property {ProfileMetric[]} metrics
 *
 * @typedef {ProfileFacts & ProfileTables} Profile
 *
 * @typedef {Record<string, string | number | undefined>} RequestParams Empty ones are left out.
 */

/** False in a file, which can answer only the requests that it embeds. */
const IS_SERVED = !document.querySelector("script[data-request]");

/**
 * @param {string} name
 * @param {RequestParams} params
 */
function requestText(name, params) {
    const query = new URLSearchParams();
    for (const [key, value] of Object.entries(params))
        if (value !== undefined && value !== "") query.append(key, String(value));
    query.sort();
    return String(query) ? `${name}?${query}` : name;
}

/** @param {string} request */
function embeddedBlock(request) {
    return Array.from(document.querySelectorAll("script[data-request]")).find(
        (block) => block.getAttribute("data-request") === request);
}

/**
 * Whether `load` may succeed.
 * @param {string} name
 * @param {RequestParams} params
 */
function canLoad(name, params = {}) {
    return IS_SERVED || embeddedBlock(requestText(name, params)) !== undefined;
}

/** @param {string} base64 Of a zlib stream. */
async function inflateBlock(base64) {
    const text = atob(base64);
    const packed = new Uint8Array(text.length);
    for (let i = 0; i < text.length; i++) packed[i] = text.charCodeAt(i);
    // TypeScript 4 does not know this class.
    const inflater = new (/** @type {any} */ (window).DecompressionStream)("deflate");
    return new Response(new Response(packed).body?.pipeThrough(inflater));
}

/**
 * The bytes that answer a request. It rejects with an Error whose message is for the user.
 * @param {string} name
 * @param {RequestParams} params
 * @returns {Promise<Uint8Array>}
 */
async function load(name, params = {}) {
    const request = requestText(name, params);
    let response;
    if (IS_SERVED) {
        // Relative to the document, it would have any password of the page's, which fetch refuses.
        const url = new URL(`data/${request}`, location.origin + location.pathname);
        response = await fetch(url).catch(() => {
            throw new Error("dprof does not answer; start it again, and open its new URL");
        });
        if (!response.ok) throw new Error((await response.text()).trim());
    } else {
        const block = embeddedBlock(request);
        if (!block) throw new Error("this file does not hold that; use dprof serve on the trace");
        response = await inflateBlock(block.textContent ?? "");
    }
    return new Uint8Array(await response.arrayBuffer());
}

/**
 * @param {string} name
 * @param {RequestParams} params
 * @returns {Promise<any>}
 */
async function loadJson(name, params = {}) {
    return JSON.parse(new TextDecoder().decode(await load(name, params)));
}

/**
 * With `time`, the server reads the trace again, and the ids in the result are its own.
 * @param {RequestParams} params
 */
async function loadProfile(params = {}) {
    return decodeProfile(await load("profile", params));
}

/**
 * Fills `out` from a column of columns.h. Arithmetic stands in for shifts, which stop at 32 bits.
 * @template {Int32Array | Float64Array} T
 * @param {Uint8Array} bytes
 * @param {number[]} column Its offset, the factor of all its numbers, and 1 if they have signs.
 * @param {T} out
 */
function decodeColumn(bytes, [at, factor, isSigned], out) {
    for (let i = 0; factor && i < out.length; i++) {
        let byte = bytes[at++];
        const isNegative = byte & isSigned;
        let value = (byte & 127) >> isSigned;
        for (let weight = 128 >> isSigned; byte > 127; weight *= 128) {
            byte = bytes[at++];
            value += (byte & 127) * weight;
        }
        out[i] = (isNegative ? -value - 1 : value) * factor;
    }
    return out;
}

/**
 * @param {Uint8Array} bytes
 * @param {any} packed What put_tree of model.c writes.
 * @returns {StackTree}
 */
function decodeTree(bytes, packed) {
    const count = packed.count;
    const depth = decodeColumn(bytes, packed.climbs, new Int32Array(count));
    const func = decodeColumn(bytes, packed.functions, new Int32Array(count));
    const parent = new Int32Array(count).fill(-1);
    const end = new Int32Array(count).fill(count);
    const inlined = new Uint8Array(count);
    func[0] = -1;
    for (let node = 1; node < count; node++) {
        let above = node - 1;
        for (let climb = depth[node]; climb > 0; climb--) {
            end[above] = node;
            above = parent[above];
        }
        parent[node] = above;
        depth[node] = depth[above] + 1;
        inlined[node] = func[node] & 1;
        func[node] >>= 1;
    }
    return { count, parent, func, end, depth, inlined };
}

/**
 * Turns a column of gaps into one of indices.
 * @param {Int32Array} gaps
 */
function sumGaps(gaps) {
    for (let i = 1; i < gaps.length; i++) gaps[i] += gaps[i - 1];
    return gaps;
}

/**
 * @param {Uint8Array} bytes
 * @param {any} packed
 * @param {number} stepCount
 * @returns {MetricTimeline}
 */
function decodeTimeline(bytes, packed, stepCount) {
    const count = packed.count;
    const row = sumGaps(decodeColumn(bytes, packed.rows, new Int32Array(count)));
    const step = decodeColumn(bytes, packed.steps, new Int32Array(count));
    for (let i = 1; i < count; i++) if (row[i] === row[i - 1]) step[i] += step[i - 1];
    const value = decodeColumn(bytes, packed.values, new Float64Array(count));
    return { count, stepCount, row, step, value };
}

/**
 * @param {Uint8Array} bytes
 * @param {any} packed
 * @param {number} rowCount
 * @param {number} stepCount
 * @returns {ProfileMetric}
 */
function decodeMetric(bytes, packed, rowCount, stepCount) {
    /** @param {number[]} column */
    const byRow = (column) => decodeColumn(bytes, column, new Float64Array(rowCount));
    /** @type {Partial<MetricValues>} */
    const kept = {};
    return {
        ...packed,
        hasTimeline: packed.timeline !== null,
        get values() {
            return (kept.values = kept.values ?? byRow(packed.values));
        },
        get base() {
            return (kept.base = kept.base ?? (packed.base && byRow(packed.base)));
        },
        get timeline() {
            if (!packed.timeline) return null;
            kept.timeline = kept.timeline ?? decodeTimeline(bytes, packed.timeline, stepCount);
            return kept.timeline;
        },
    };
}

/**
 * @param {Uint8Array} answer JSON, a NUL, and the columns that the JSON refers to.
 * @returns {Profile}
 */
function decodeProfile(answer) {
    const split = answer.indexOf(0);
    const packed = JSON.parse(new TextDecoder().decode(answer.subarray(0, split)));
    const bytes = answer.subarray(split + 1);
    const count = packed.rows.count;
    const { labels, names, modules, files, lines, kinds, reasons, texts } = packed.functions;
    const [name, module, file, line, kind, reason] =
        [names, modules, files, lines, kinds, reasons].map(
            (column) => decodeColumn(bytes, column, new Float64Array(labels.length)));
    return {
        ...packed,
        functions: labels.map((/** @type {string} */ label, /** @type {number} */ i) => ({
            label,
            name: texts[name[i]] || label,
            module: texts[module[i]],
            file: texts[file[i]],
            line: line[i],
            kind: texts[kind[i]],
            whyNoCode: texts[reason[i]],
        })),
        tree: decodeTree(bytes, packed.tree),
        rows: {
            count,
            node: sumGaps(decodeColumn(bytes, packed.rows.nodes, new Int32Array(count))),
            thread: decodeColumn(bytes, packed.rows.threads, new Int32Array(count)),
        },
        metrics: packed.metrics.map((/** @type {any} */ each) =>
            decodeMetric(bytes, each, count, packed.stepCount)),
    };
}

/**
 * A metric's values by row, from the start of one step to the start of another, as --time gives
 * them: a level is what it was at the end. Null if the metric has no timeline.
 * @param {ProfileMetric} metric
 * @param {number} firstStep
 * @param {number} endStep
 */
function valuesInSteps(metric, firstStep, endStep) {
    if (!metric.timeline) return null;
    const { count, stepCount, row, step, value } = metric.timeline;
    // At the very end, what a process held as it exited still counts.
    if (metric.isLevel && endStep >= stepCount) return metric.values.slice();
    const first = metric.isLevel ? 0 : firstStep;
    const values = new Float64Array(metric.values.length);
    for (let i = 0; i < count; i++)
        if (step[i] >= first && step[i] < endStep) values[row[i]] += value[i];
    return values;
}

/**
 * Whether two costs differ by more than two recordings of one program would. It is
 * change_is_significant of noise.c.
 * @param {ProfileMetric} metric
 * @param {number} before
 * @param {number} after
 */
function isSignificant({ noise }, before, after) {
    if (!noise) return false;
    const replaced = Math.min(noise.turnover, Math.abs(Math.min(before, after)));
    const variance = noise.sharesSamples
        ? (Math.abs(after - before) + 2 * replaced) * Math.abs(noise.grain)
        : Math.abs(before * noise.baseGrain) + Math.abs(after * noise.grain);
    const limit =
        noise.deviations * Math.sqrt(variance) + noise.tolerance * Math.max(before, after);
    const drifted = before * noise.drift;
    return after > Math.max(before, drifted) + limit || after < Math.min(before, drifted) - limit;
}
