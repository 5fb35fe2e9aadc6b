// What each thread did in each step of time: the figures behind the timeline's lanes.

/**
 * @typedef {object} ActivitySeries  by step
 * @property {Float64Array} all
 * @property {Float64Array} off  the part that was off the CPU
 * @property {Float64Array} found  the part in stacks that the search finds
 *
 * @typedef {object} Activity
 * @property {string} name
 * @property {Unit} unit
 * @property {boolean} isLevel
 * @property {boolean} hasOff
 * @property {number} step  step s begins at profile.from + s * step
 * @property {number} stepCount
 * @property {number[][]} lanes  the threads that did anything, the busiest first; see threadLanes
 * @property {(threads: number[]) => ActivitySeries} series  of these threads together
 */

/**
 * @param {number} stepCount
 * @returns {ActivitySeries}
 */
function emptySeries(stepCount) {
    const zeros = () => new Float64Array(stepCount);
    return { all: zeros(), off: zeros(), found: zeros() };
}

/**
 * A thread counts anew under each name that it takes. This puts them together, the last name last.
 * With a base they stay apart, since threads are then chosen by name.
 * @param {Profile} profile
 * @param {Iterable<number>} threads
 */
function threadLanes(profile, threads) {
    /** @type {Map<string | number, number[]>} */
    const lanes = new Map();
    for (const thread of [...threads].sort((a, b) => a - b)) {
        const { pid, tid } = profile.threads[thread] ?? {};
        const key = tid && !profile.base ? `${pid} ${tid}` : thread;
        if (!lanes.get(key)?.push(thread)) lanes.set(key, [thread]);
    }
    return [...lanes.values()];
}

/**
 * @param {number[][]} lanes
 * @param {Float64Array} weights  by thread
 */
function busiestFirst(lanes, weights) {
    /** @param {number[]} lane */
    const weight = (lane) => lane.reduce((sum, thread) => sum + weights[thread], 0);
    return lanes.sort((a, b) => weight(b) - weight(a));
}

/**
 * The entries of a timeline, as the runs that belong to each thread.
 * @param {Profile} profile
 * @param {MetricTimeline | null | undefined} timeline
 */
function runsByThread(profile, timeline) {
    /** @type {Map<number, number[]>} where each of the thread's rows begins */
    const runs = new Map();
    for (let i = 0; timeline && i < timeline.count; i++) {
        if (i && timeline.row[i] === timeline.row[i - 1]) continue;
        const thread = profile.rows.thread[timeline.row[i]];
        if (!runs.get(thread)?.push(i)) runs.set(thread, [i]);
    }
    return runs;
}

/**
 * @param {Profile} profile
 * @param {ProfileMetric} metric  it has a timeline
 * @param {Uint8Array} keptNodes  the stacks that count
 * @param {Uint8Array | null} matches
 * @returns {Activity}
 */
function metricActivity(profile, metric, keptNodes, matches) {
    const { rows, step, stepCount } = profile;
    const isWall = metric.name === "wall" || metric.name === "off-cpu";
    const offMetric = isWall ? profile.metrics.find(({ name }) => name === "off-cpu") : undefined;
    const foundNodes = matches && stacksHolding(profile.tree, matches);
    const runs = runsByThread(profile, metric.timeline);
    const offRuns = runsByThread(profile, offMetric?.timeline);

    /**
     * @param {Float64Array} sums
     * @param {MetricTimeline | null | undefined} timeline
     * @param {number[]} starts
     * @param {Uint8Array | null} only
     */
    function addRuns(sums, timeline, starts = [], only = null) {
        if (!timeline) return;
        for (const start of starts) {
            const row = timeline.row[start];
            const node = rows.node[row];
            if (!keptNodes[node] || (only && !only[node])) continue;
            for (let i = start; timeline.row[i] === row; i++)
                sums[timeline.step[i]] += timeline.value[i];
        }
    }

    /** @param {number[]} threads */
    function series(threads) {
        const sums = emptySeries(stepCount);
        for (const thread of threads) {
            addRuns(sums.all, metric.timeline, runs.get(thread));
            addRuns(sums.off, offMetric?.timeline, offRuns.get(thread));
            if (foundNodes) addRuns(sums.found, metric.timeline, runs.get(thread), foundNodes);
        }
        for (let i = 1; metric.isLevel && i < stepCount; i++) {
            sums.all[i] += sums.all[i - 1];
            sums.found[i] += sums.found[i - 1];
        }
        return sums;
    }

    // Every thread has about the same wall time, so it is the time on the CPU that ranks them.
    const weights = new Float64Array(profile.threads.length);
    metric.values.forEach((value, row) => (weights[rows.thread[row]] += value));
    if (offMetric !== metric)
        offMetric?.values.forEach((value, row) => (weights[rows.thread[row]] -= value));
    const lanes = busiestFirst(threadLanes(profile, runs.keys()), weights);
    const { name, unit, isLevel } = metric;
    return { name, unit, isLevel, hasOff: Boolean(offMetric), step, stepCount, lanes, series };
}

/**
 * How many calls begin in each step. Those that share a box are spread evenly over it.
 * @param {Profile} profile
 * @param {CallChart} chart
 * @returns {Activity}
 */
function callActivity(profile, chart) {
    const stepCount = 512;
    const step = Math.max(profile.to - profile.from, 1) / stepCount;
    /** @type {Map<number, number[]>} */
    const boxes = new Map();
    const weights = new Float64Array(profile.threads.length);
    chart.thread.forEach((thread, box) => {
        if (!boxes.get(thread)?.push(box)) boxes.set(thread, [box]);
        weights[thread] += chart.calls[box];
    });
    /** @param {number} time */
    const stepAt = (time) =>
        keepBetween(Math.floor((time - profile.from) / step), 0, stepCount - 1);

    /** @param {number[]} threads */
    function series(threads) {
        const sums = emptySeries(stepCount);
        for (const box of threads.flatMap((thread) => boxes.get(thread) ?? [])) {
            if (chart.start[box] < profile.from) continue;
            const first = stepAt(chart.start[box]);
            const last = chart.count[box] > 1 ? stepAt(chart.end[box]) : first;
            for (let i = first; i <= last; i++)
                sums.all[i] += chart.calls[box] / (last - first + 1);
        }
        return sums;
    }

    const lanes = busiestFirst(threadLanes(profile, boxes.keys()), weights);
    return {
        name: "calls begun", unit: "count", isLevel: false, hasOff: false,
        step, stepCount, lanes, series,
    };
}
