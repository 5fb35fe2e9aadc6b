// Every function with its self and total cost. A search narrows the list.

/**
 * @param {Column<Figures>} column
 * @param {string} order  the id of the column that is sorted by, after "-" if it is reversed
 */
function sortButton({ id, title }, order) {
    const isDescending = (order === id) !== (id === "function" || id === "place");
    const isSorted = order === id || order === `-${id}`;
    const text = isSorted ? `${title} ${isDescending ? "↓" : "↑"}` : title;
    const sort = order === id ? `-${id}` : id;
    return button(text, "Sort by this", () => changeState({ sort }),
        isSorted ? "sort is-on" : "sort");
}

/** @returns {View} */
function makeTableView() {
    const list = new FunctionList({
        choose: ({ func }) => changeState({ selected: func }, { replace: true }),
        open: ({ func }) => changeState({ view: "callers", selected: func }),
    });
    list.emptyText = "No function matches the search.";
    /** @type {unknown[]} */
    let madeFrom = [];
    let order = "";

    /** @param {Scene} scene */
    function fill({ slice, matches, state }) {
        const columns =
            [...costColumns(slice, ["self", "total"]), functionColumn(slice), placeColumn(slice)];
        const asked = columns.find(({ id }) => id === state.sort.replace(/^-/, ""));
        const sorted = asked ?? columns[slice.base ? 1 : 0];
        order = asked ? state.sort : sorted.id;
        list.setColumns(columns, (column) => sortButton(column, order));
        list.rows = [...totalsOf(slice).values()].filter(({ func }) => !matches || matches[func]);
        list.rows.sort(sorted.compare);
        if (order !== sorted.id) list.rows.reverse();
        list.scroller.scrollTop = 0;
    }

    return {
        id: "table",
        title: "Table",
        element: element("div", "table", list.element),
        keys: [["↑ ↓", "Select a function"], ["Enter", "Show its callers and callees"],
            ["s", "Sort by the next column"]],
        render(scene) {
            const sources = [scene.slice, scene.matches, scene.state.sort];
            if (sources.some((source, index) => source !== madeFrom[index])) fill(scene);
            madeFrom = sources;
            list.cursor = list.rows.findIndex(({ func }) => func === scene.state.selected);
            list.paint();
        },
        onKey(event) {
            if (event.key !== "s") return list.onKey(event);
            const ids = list.columns.map(({ id }) => id);
            changeState({ sort: ids[(ids.indexOf(order.replace(/^-/, "")) + 1) % ids.length] });
            return true;
        },
    };
}
