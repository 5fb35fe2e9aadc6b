// The call tree as rows that open and close. It starts with the costliest path open.

class TreeView {
    id = "tree";
    title = "Call tree";
    /** @type {[string, string][]} */
    keys = [["→ ←", "Open or close a row"], ["e", "Open the costliest path beneath it"]];

    /** @type {FunctionList<Branch>} */
    list = new FunctionList({
        choose: ({ func }) => changeState({ selected: func }, { replace: true }),
        open: (branch) => this.toggle(branch),
        click: (branch) => this.toggle(branch),
    });
    direction = makeDirectionSwitch();
    element = element("div", "tree", element("div", "view-bar", this.direction.element),
        this.list.element);
    /** @type {CallTree | null} */
    callTree = null;
    /** @type {Set<Branch>} */
    opened = new Set();
    width = 0;

    /** @param {Scene} scene */
    render({ slice, state, matches }) {
        const callTree = callTreeOf(slice, state.inverted);
        if (callTree !== this.callTree) this.adopt(callTree);
        this.direction.render(state);
        this.width = this.element.clientWidth;
        this.list.matches = matches;
        this.list.paint();
    }

    /**
     * What was open stays open when the selection changes.
     * @param {CallTree} callTree
     */
    adopt(callTree) {
        const { slice, root, inverted } = callTree;
        const [earlier, wasOpen] = [this.callTree, this.opened];
        this.callTree = callTree;
        this.opened = new Set([root]);
        const pairs = earlier?.inverted === inverted ? [[earlier.root, root]] : [];
        for (const [old, now] of pairs) {
            const open = old.children?.filter((child) => wasOpen.has(child)) ?? [];
            const olds = new Map(open.map((child) => [child.func, child]));
            this.opened.add(now);
            for (const child of childrenOf(callTree, now)) {
                const twin = olds.get(child.func);
                if (twin) pairs.push([twin, child]);
            }
        }
        if (this.opened.size === 1 && !inverted) this.openCostliest(root, 24);
        const name = functionColumn(slice);
        this.list.setColumns([
            ...costColumns(slice, inverted || slice.base ? ["total"] : ["total", "self"]),
            { ...name, cell: (branch) => [this.twisty(branch), ...name.cell(branch)] },
            placeColumn(slice),
        ]);
        this.list.cursor = -1;
        this.listRows();
    }

    /** @param {Branch} branch */
    children(branch) {
        if (!this.callTree) return [];
        return [...childrenOf(this.callTree, branch)].sort(byWeight(this.callTree.slice, "total"));
    }

    /** @param {Branch} branch */
    twisty(branch) {
        const indent = 12;
        const deepestIndent = Math.floor(this.width / 4 / indent);
        const hasChildren = this.callTree && childrenOf(this.callTree, branch).length;
        const state = this.opened.has(branch) ? " is-open" : "";
        const made = element("span", hasChildren ? `twisty clickable${state}` : "twisty");
        // Deep rows move left together, so that their names stay in sight.
        const depths = this.list.rows.slice(...this.list.visibleRange()).map(({ depth }) => depth);
        const [least, most] = [Math.min(...depths), Math.max(...depths)];
        const shift = Math.max(1, Math.min(least, most - deepestIndent));
        made.style.marginLeft = `${Math.min(branch.depth - shift, 1.5 * deepestIndent) * indent}px`;
        return made;
    }

    listRows() {
        const rows = [];
        const pending = this.callTree ? [this.callTree.root] : [];
        for (let branch = pending.pop(); branch; branch = pending.pop()) {
            if (branch.parent) rows.push(branch);
            if (this.opened.has(branch))
                for (const child of this.children(branch).reverse()) pending.push(child);
        }
        this.list.rows = rows;
    }

    /**
     * @param {Branch} from
     * @param {number} most  rows to open
     */
    openCostliest(from, most) {
        for (let branch = from, left = most; branch && left; left--) {
            this.opened.add(branch);
            [branch] = this.children(branch);
        }
    }

    refresh() {
        this.listRows();
        this.list.paint();
    }

    /** @param {Branch} branch */
    toggle(branch) {
        if (!this.opened.delete(branch)) this.opened.add(branch);
        this.refresh();
    }

    /** @param {KeyboardEvent} event */
    onKey(event) {
        const { list } = this;
        const branch = list.rows[list.cursor];
        if (!branch || !["ArrowRight", "ArrowLeft", "e"].includes(event.key))
            return list.onKey(event);
        const hasChildren = this.children(branch).length > 0;
        const isOpen = hasChildren && this.opened.has(branch);
        if (event.key === "e") {
            this.openCostliest(branch, 1000);
            this.refresh();
        } else if (event.key === "ArrowRight" ? !isOpen : isOpen) {
            this.toggle(branch);
        } else if (event.key === "ArrowRight") {
            list.moveTo(list.cursor + 1);
        } else if (branch.parent?.parent) {
            list.moveTo(list.rows.indexOf(branch.parent));
        }
        return true;
    }
}

/** @returns {View} */
function makeTreeView() {
    return new TreeView();
}
