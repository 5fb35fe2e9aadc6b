// Finds a metric's values for a range of time: in its timeline, or else from the server.

/**
 * Gives the ids that `known` has for `others`, and adds those that it lacks.
 * @template T
 * @param {T[]} known
 * @param {T[]} others
 * @param {(item: T) => unknown[]} identity
 */
function adoptIds(known, others, identity) {
    const ids = new Map(known.map((item, id) => [JSON.stringify(identity(item)), id]));
    return others.map((item) => ids.get(JSON.stringify(identity(item))) ?? known.push(item) - 1);
}

/**
 * The server's answer has ids of its own. They are turned into the page's, which the URL holds.
 * @param {Profile} profile
 * @param {[number, number]} time
 */
async function loadStretch(profile, [from, to]) {
    const stretch = await loadProfile({ time: `${from}ns-${to}ns` });
    const functions = adoptIds(profile.functions, stretch.functions,
        ({ label, module, file, line }) => [label, module, file, line]);
    const threads = adoptIds(profile.threads, stretch.threads,
        ({ name, tid, pid, inBase }) => [name, tid, pid, inBase]);
    stretch.tree.func = stretch.tree.func.map((id) => functions[id] ?? -1);
    stretch.rows.thread = stretch.rows.thread.map((id) => threads[id]);
    return stretch;
}

/**
 * The first step of a range of time, and the one after its last.
 * @param {Profile} profile
 * @param {[number, number]} time
 * @returns {[number, number]}
 */
function stepsOf(profile, time) {
    const [first, end] = time.map((ns) =>
        Math.max(Math.round((ns - profile.from) / profile.step), 0));
    return [first, time[1] >= profile.to ? Number.MAX_SAFE_INTEGER : end];
}

/**
 * @param {Profile} profile
 * @returns {(metric: ProfileMetric, time: State["time"]) => Promise<Samples>}
 */
function makeSampleFinder(profile) {
    /** @type {{range: string, stretch: Profile} | null} */
    let latest = null;
    return async (metric, time) => {
        const { tree, rows } = profile;
        const whole = { tree, rows, values: metric.values, base: metric.base };
        if (!time || !followsTime(metric)) return whole;
        if (metric.hasTimeline) {
            const values = valuesInSteps(metric, ...stepsOf(profile, time)) ?? whole.values;
            return { ...whole, values };
        }
        if (latest?.range !== String(time))
            latest = { stretch: await loadStretch(profile, time), range: String(time) };
        const { stretch } = latest;
        const own = stretch.metrics.find(({ name }) => name === metric.name);
        const values = own?.values ?? new Float64Array(stretch.rows.count);
        return { tree: stretch.tree, rows: stretch.rows, values, base: own?.base ?? null };
    };
}

/**
 * Whether a range of time can be applied to the metric.
 * @param {ProfileMetric} metric
 */
function followsTime(metric) {
    return metric.hasTimeline || IS_SERVED;
}
