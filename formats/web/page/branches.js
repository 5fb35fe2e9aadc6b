// The call tree of a slice, merged by function, from the roots down or from the leaves up. A
// branch is worked out only when it is opened, so the cost follows what is on the screen.

/**
 * @typedef {object} Figures  what a row or a frame says of a function
 * @property {number} func  -1 for the root
 * @property {boolean} inlined
 * @property {number} self
 * @property {number} total
 * @property {number} baseSelf
 * @property {number} baseTotal
 *
 * @typedef {object} BranchLinks
 * @property {Branch | null} parent
 * @property {number} depth
 * @property {Branch[] | null} children  in order of name; null until it is opened
 * @property {number} first  of its members, which are chained through CallTree.next; -1 for none
 *
 * @typedef {Figures & BranchLinks} Branch
 *
 * @typedef {object} CallTree  A branch's members are the nodes that it merges, or if the tree is
 *     inverted the leaves of its stacks. Opening a branch hands its members on to its children.
 * @property {Slice} slice
 * @property {boolean} inverted
 * @property {Branch} root
 * @property {Int32Array} next  by member
 * @property {Int32Array} reached  by leaf: how far up its stack has been followed
 */

/**
 * @param {number} func
 * @param {Branch | null} parent
 * @returns {Branch}
 */
function newBranch(func, parent) {
    return {
        func, inlined: func >= 0, self: 0, total: 0, baseSelf: 0, baseTotal: 0,
        parent, depth: parent ? parent.depth + 1 : 0, children: null, first: -1,
    };
}

/** @type {WeakMap<Slice, CallTree[]>} */
const callTrees = new WeakMap();

/**
 * @param {Slice} slice
 * @param {boolean} inverted
 */
function callTreeOf(slice, inverted) {
    const trees = callTrees.get(slice) ?? [];
    callTrees.set(slice, trees);
    return (trees[Number(inverted)] ??= newCallTree(slice, inverted));
}

/**
 * @param {Slice} slice
 * @param {boolean} inverted
 * @returns {CallTree}
 */
function newCallTree(slice, inverted) {
    const { tree: { count }, costs, base } = slice;
    const root = { ...newBranch(-1, null), total: slice.total, baseTotal: base?.total[0] ?? 0 };
    const next = new Int32Array(count);
    const reached = new Int32Array(inverted ? count : 0);
    for (let node = 0; node < (inverted ? count : 1); node++) {
        if (inverted && !costs.self[node] && !base?.self[node]) continue;
        next[node] = root.first;
        root.first = node;
    }
    return { slice, inverted, root, next, reached };
}

/**
 * @param {CallTree} callTree
 * @param {Branch} branch
 * @param {(node: number, member: number) => Branch} join
 */
function findCallees({ slice: { tree: { end }, costs, base }, next }, branch, join) {
    for (let member = branch.first; member >= 0; member = next[member]) {
        for (let node = member + 1; node < end[member]; node = end[node]) {
            if (!costs.total[node] && !base?.total[node]) continue;
            const child = join(node, node);
            child.self += costs.self[node];
            child.total += costs.total[node];
            if (!base) continue;
            child.baseSelf += base.self[node];
            child.baseTotal += base.total[node];
        }
    }
}

/**
 * Only the first row has a self cost: that of a caller is not its own.
 * @param {CallTree} callTree
 * @param {Branch} branch
 * @param {(node: number, member: number) => Branch} join
 */
function findCallers({ slice: { tree: { parent }, costs, base }, next, reached }, branch, join) {
    for (let leaf = branch.first, following; leaf >= 0; leaf = following) {
        following = next[leaf];
        reached[leaf] = branch.parent ? parent[reached[leaf]] : leaf;
        if (!reached[leaf]) continue;
        const child = join(reached[leaf], leaf);
        child.total += costs.self[leaf];
        if (base) child.baseTotal += base.self[leaf];
        if (branch.parent) continue;
        child.self = child.total;
        child.baseSelf = child.baseTotal;
    }
}

/**
 * @param {CallTree} callTree
 * @param {Branch} branch
 */
function childrenOf(callTree, branch) {
    if (branch.children) return branch.children;
    const { slice: { functions, tree: { func, inlined } }, next } = callTree;
    /** @type {Map<number, Branch>} */
    const children = new Map();
    (callTree.inverted ? findCallers : findCallees)(callTree, branch, (node, member) => {
        let child = children.get(func[node]);
        if (!child) children.set(func[node], (child = newBranch(func[node], branch)));
        if (!inlined[node]) child.inlined = false;
        next[member] = child.first;
        child.first = member;
        return child;
    });
    branch.children = [...children.values()].sort((a, b) =>
        compareTexts(functions[a.func].label, functions[b.func].label) || a.func - b.func);
    return branch.children;
}

/**
 * The branch at the end of a path of functions, or as far along it as there is any cost.
 * @param {CallTree} callTree
 * @param {number[]} path
 */
function branchAt(callTree, path) {
    let branch = callTree.root;
    for (const func of path) {
        const child = childrenOf(callTree, branch).find((each) => each.func === func);
        if (!child || child.total <= 0) break;
        branch = child;
    }
    return branch;
}

/**
 * The branches from the root to this one.
 * @param {Branch} branch
 */
function lineageOf(branch) {
    const lineage = [branch];
    for (let above = branch.parent; above; above = above.parent) lineage.push(above);
    return lineage.reverse();
}

/** @param {Branch} branch */
function pathTo(branch) {
    return lineageOf(branch).slice(1).map(({ func }) => func);
}
