// Flat sums over a slice. A stack counts once for a function, however often that recurs in it.

/**
 * @param {Slice} slice
 * @param {(node: number) => number} groupOf  the function that a node counts for, or -1
 * @returns {Figures[]}  of the functions that have a cost
 */
function sumByFunction({ functions, tree: { count, end, inlined }, costs, base }, groupOf) {
    const [self, total, baseSelf, baseTotal] =
        [0, 0, 0, 0].map(() => new Float64Array(functions.length));
    const countedUpTo = new Int32Array(functions.length);
    const isCalled = new Uint8Array(functions.length);
    for (let node = 1; node < count; node++) {
        const func = costs.total[node] || base?.total[node] ? groupOf(node) : -1;
        if (func < 0) continue;
        if (!inlined[node]) isCalled[func] = 1;
        self[func] += costs.self[node];
        if (base) baseSelf[func] += base.self[node];
        if (node < countedUpTo[func]) continue;
        countedUpTo[func] = end[node];
        total[func] += costs.total[node];
        if (base) baseTotal[func] += base.total[node];
    }
    return [...functions.keys()].filter((func) => countedUpTo[func]).map((func) => ({
        func, inlined: !isCalled[func], self: self[func], total: total[func],
        baseSelf: baseSelf[func], baseTotal: baseTotal[func],
    }));
}

/** @type {WeakMap<Slice, Map<number, Figures>>} */
const sliceTotals = new WeakMap();

/**
 * By function.
 * @param {Slice} slice
 */
function totalsOf(slice) {
    let totals = sliceTotals.get(slice);
    if (!totals) {
        const { func } = slice.tree;
        totals = new Map(sumByFunction(slice, (node) => func[node]).map((sum) => [sum.func, sum]));
        sliceTotals.set(slice, totals);
    }
    return totals;
}

/**
 * The figures of one function, for less than those of all.
 * @param {Slice} slice
 * @param {number} wanted
 * @returns {Figures}
 */
function figuresOf({ tree: { func, end }, costs, base }, wanted) {
    const sum = { func: wanted, inlined: false, self: 0, total: 0, baseSelf: 0, baseTotal: 0 };
    let countedUpTo = 0;
    for (let node = func.indexOf(wanted, 1); node > 0; node = func.indexOf(wanted, node + 1)) {
        sum.self += costs.self[node];
        sum.baseSelf += base?.self[node] ?? 0;
        if (node < countedUpTo) continue;
        countedUpTo = end[node];
        sum.total += costs.total[node];
        sum.baseTotal += base?.total[node] ?? 0;
    }
    return sum;
}

/**
 * The direct callers of a function, each with the cost of the stacks that hold that call.
 * @param {Slice} slice
 * @param {number} callee
 */
function callersOf(slice, callee) {
    const { func, parent } = slice.tree;
    const callers = sumByFunction(slice,
        (node) => (func[node] === callee ? func[parent[node]] : -1));
    return callers.map((sum) =>
        ({ ...sum, inlined: totalsOf(slice).get(sum.func)?.inlined ?? false }));
}

/**
 * @param {Slice} slice
 * @param {number} caller
 */
function calleesOf(slice, caller) {
    const { func, parent } = slice.tree;
    return sumByFunction(slice, (node) => (func[parent[node]] === caller ? func[node] : -1));
}

/**
 * The costliest first, or with a base the most changed.
 * @param {Slice} slice
 * @param {"self" | "total"} cost
 * @returns {(a: Figures, b: Figures) => number}
 */
function byWeight({ functions }, cost) {
    const before = cost === "self" ? "baseSelf" : "baseTotal";
    /** @param {Figures} figures */
    const weight = (figures) => Math.abs(figures[cost] - figures[before]);
    return (a, b) => weight(b) - weight(a) || b.total - a.total || b.self - a.self ||
        compareTexts(functions[a.func].label, functions[b.func].label);
}
