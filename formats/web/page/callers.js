// One function between its direct callers and callees, each of which leads on to its own.

/**
 * The selected function, or failing that the costliest.
 * @param {Scene} scene
 */
function functionInHand({ slice, state }) {
    if (slice.functions[state.selected]) return state.selected;
    return [...totalsOf(slice).values()].sort(byWeight(slice, "self"))[0]?.func ?? -1;
}

/** @returns {View} */
function makeCallersView() {
    /** @param {Figures} row */
    const follow = ({ func }) => changeState({ selected: func });
    const sides = [
        { title: "Callers", find: callersOf, none: "Nothing calls it in this selection." },
        { title: "Callees", find: calleesOf, none: "It calls nothing in this selection." },
    ].map((side) => ({ ...side, list: new FunctionList({ open: follow, click: follow }) }));
    const heading = element("div", "callers-heading");
    /** @type {{slice: Slice, func: number} | null} */
    let shown = null;
    let active = sides[0].list;

    /**
     * @param {Slice} slice
     * @param {number} func
     */
    function fill(slice, func) {
        const figures = figuresOf(slice, func);
        heading.replaceChildren(...functionSummary(slice, figures));
        const name = functionColumn(slice);
        for (const { title, find, none, list } of sides) {
            list.setColumns([...costColumns(slice, ["total"], figures.total), {
                ...name,
                title,
                cell: (row) => [element("span", "link clickable", ...name.cell(row))],
            }]);
            list.rows = find(slice, func).sort(byWeight(slice, "total"));
            list.emptyText = none;
            list.cursor = -1;
            list.scroller.scrollTop = 0;
        }
    }

    return {
        id: "callers",
        title: "Callers and callees",
        element: element("div", "callers", heading,
            element("div", "callers-sides", ...sides.map(({ list }) => list.element))),
        keys: [["← →", "Go to the callers or the callees"], ["Enter", "Follow the row"]],
        render(scene) {
            const { slice, state, matches } = scene;
            const func = functionInHand(scene);
            if (func < 0) return;
            if (func !== state.selected) changeState({ selected: func }, { replace: true });
            if (shown?.slice !== slice || shown.func !== func) fill(slice, func);
            shown = { slice, func };
            for (const { list } of sides) {
                list.matches = matches;
                list.paint();
            }
        },
        onKey(event) {
            const side = sides[["ArrowLeft", "ArrowRight"].indexOf(event.key)];
            if (!side) return active.onKey(event);
            active.cursor = -1;
            active.paint();
            active = side.list;
            active.moveTo(0);
            return true;
        },
    };
}
