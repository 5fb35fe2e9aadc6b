// Applies the page's selection, as lib/profile/slice.c does the command line's. Trees are in depth
// first order, so each job is a pass or two over typed arrays, and nothing recurses.

/**
 * @typedef {object} Samples  a metric's values in some stretch of time
 * @property {StackTree} tree
 * @property {SampleRows} rows
 * @property {Float64Array} values  by row
 * @property {Float64Array | null} base
 *
 * @typedef {object} Costs  by node
 * @property {Float64Array} self
 * @property {Float64Array} total
 *
 * @typedef {object} SliceTree  Without its hidden frames, so siblings may be of one function.
 * @property {number} count
 * @property {Int32Array} parent
 * @property {Int32Array} func
 * @property {Int32Array} end
 * @property {Uint8Array} inlined
 *
 * @typedef {object} Slice
 * @property {ProfileFunction[]} functions
 * @property {ProfileMetric} metric
 * @property {SliceTree} tree
 * @property {Costs} costs
 * @property {Costs | null} base
 * @property {number} total
 * @property {Float64Array} threadTotals  by thread, whether it is chosen or not
 */

/**
 * The function that takes the cost of stacks whose every frame is hidden.
 * @param {ProfileFunction[]} functions
 */
function hiddenMarker(functions) {
    const label = "[hidden]";
    const known = functions.findIndex((each) => each.label === label && !each.module);
    if (known >= 0) return known;
    functions.push({ label, name: label, module: "", file: "", line: 0, kind: "marker" });
    return functions.length - 1;
}

/**
 * @param {ProfileFunction[]} functions
 * @param {string[]} patterns
 */
function matchAnyRule(functions, patterns) {
    const matches = new Uint8Array(functions.length);
    for (const pattern of patterns)
        matchRule(functions, pattern).forEach((match, id) => (matches[id] |= match));
    return matches;
}

/**
 * By node: whether its stack has a frame that matches.
 * @param {StackTree} tree
 * @param {Uint8Array} matches
 */
function stacksHolding({ count, func, parent }, matches) {
    const holds = new Uint8Array(count);
    for (let node = 1; node < count; node++)
        holds[node] = holds[parent[node]] | matches[func[node]];
    return holds;
}

/**
 * By node: whether focus and ignore keep its stack.
 * @param {ProfileFunction[]} functions
 * @param {StackTree} tree
 * @param {Pick<State, "focus" | "ignore">} rules
 */
function keptStacks(functions, tree, { focus, ignore }) {
    const kept = new Uint8Array(tree.count).fill(1);
    for (const pattern of focus) {
        const holds = stacksHolding(tree, matchRule(functions, pattern));
        for (let node = 0; node < tree.count; node++) kept[node] &= holds[node];
    }
    if (ignore.length) {
        const holds = stacksHolding(tree, matchAnyRule(functions, ignore));
        for (let node = 0; node < tree.count; node++) kept[node] &= ~holds[node];
    }
    return kept;
}

/**
 * By thread: whether it is chosen. Ids differ between two runs, so the base's go by their names.
 * @param {ProfileThread[]} threads
 * @param {number[]} chosen
 */
function keptThreads(threads, chosen) {
    const ids = new Set(chosen);
    const names = new Set(chosen.map((id) => threads[id]?.name));
    const isCompared = threads.some((thread) => thread.inBase);
    return Uint8Array.from(threads, (thread, id) =>
        Number(!ids.size || (isCompared ? names.has(thread.name) : ids.has(id))));
}

/**
 * The chosen ids, with those that keptThreads() adds to them.
 * @param {ProfileThread[]} threads
 * @param {number[]} chosen
 */
function chosenThreads(threads, chosen) {
    if (!chosen.length) return [];
    const kept = keptThreads(threads, chosen);
    return [...new Set([...chosen, ...[...kept.keys()].filter((id) => kept[id])])];
}

/**
 * @param {StackTree} source
 * @param {Uint8Array} hidden  by function
 * @param {number} marker  see hiddenMarker()
 * @returns {{tree: SliceTree, place: Int32Array}}  place: the node that takes each source's cost
 */
function hideFrames(source, hidden, marker) {
    const [parent, func, end] = [0, 0, 0].map(() => new Int32Array(source.count + 1));
    const inlined = new Uint8Array(source.count + 1);
    const place = new Int32Array(source.count);
    let count = 1;
    for (let node = 1; node < source.count; node++) {
        place[node] = place[source.parent[node]];
        if (hidden[source.func[node]]) continue;
        parent[count] = place[node];
        func[count] = source.func[node];
        inlined[count] = source.inlined[node];
        place[node] = count++;
    }
    for (let node = 0; node < source.count; node++) place[node] ||= count;
    func[count++] = marker;
    for (let node = count - 1; node > 0; node--) {
        end[node] ||= node + 1;
        end[parent[node]] ||= end[node];
    }
    parent[0] = func[0] = -1;
    return { tree: { count, parent, func, end, inlined }, place };
}

/**
 * @param {SliceTree} tree
 * @param {Int32Array} nodeOfRow  -1 for a row that is left out
 * @param {Float64Array} values
 * @returns {Costs}
 */
function sumCosts({ count, parent }, nodeOfRow, values) {
    const self = new Float64Array(count);
    for (let row = 0; row < nodeOfRow.length; row++)
        if (nodeOfRow[row] >= 0) self[nodeOfRow[row]] += values[row];
    const total = self.slice();
    for (let node = count - 1; node > 0; node--) total[parent[node]] += total[node];
    return { self, total };
}

/**
 * @param {Profile} profile
 * @param {ProfileMetric} metric
 * @param {Samples} samples
 * @param {Pick<State, "threads" | "focus" | "ignore" | "hide">} rules
 * @returns {Slice}
 */
function buildSlice({ functions, threads }, metric, samples, rules) {
    const { rows, values } = samples;
    const marker = rules.hide.length ? hiddenMarker(functions) : -1;
    const hidden = matchAnyRule(functions, rules.hide);
    const { tree, place } = marker < 0
        ? { tree: samples.tree, place: null }
        : hideFrames(samples.tree, hidden, marker);
    const stacks = keptStacks(functions, samples.tree, rules);
    const chosen = keptThreads(threads, rules.threads);
    const threadTotals = new Float64Array(threads.length);
    const nodeOfRow = new Int32Array(rows.count).fill(-1);
    const dropsHidden = metric.countsLeaves;
    for (let row = 0; row < rows.count; row++) {
        const node = rows.node[row];
        if (!stacks[node] || (dropsHidden && hidden[samples.tree.func[node]])) continue;
        threadTotals[rows.thread[row]] += values[row];
        if (chosen[rows.thread[row]]) nodeOfRow[row] = place ? place[node] : node;
    }
    const costs = sumCosts(tree, nodeOfRow, values);
    const base = samples.base && sumCosts(tree, nodeOfRow, samples.base);
    return { functions, metric, tree, costs, base, total: costs.total[0], threadTotals };
}

/**
 * The cost of the stacks that hold a match, each counted once.
 * @param {Slice} slice
 * @param {Uint8Array} matches
 */
function matchedCost({ tree: { count, func, end }, costs }, matches) {
    let sum = 0;
    for (let node = 1; node < count; ) {
        if (matches[func[node]]) sum += costs.total[node];
        node = matches[func[node]] ? end[node] : node + 1;
    }
    return sum;
}
