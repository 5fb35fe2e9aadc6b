// A list of functions with columns. Only the rows in sight are elements, so it may be any length.

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} id  also its class
 * @property {string} title
 * @property {(row: Row) => (Node | string)[]} cell
 * @property {(a: Row, b: Row) => number} [compare]  the order after a first click on its title
 */

const LIST_ROW = 24;

/** @template {Figures} Row */
class FunctionList {
    head = element("div", "list-head");
    body = element("div", "list-body");
    sheet = element("div", "list-sheet", this.body);
    scroller = element("div", "list-scroller", this.sheet);
    element = element("div", "list", this.head, this.scroller);
    /** @type {Row[]} */
    rows = [];
    /** @type {Column<Row>[]} */
    columns = [];
    /** @type {Uint8Array | null} */
    matches = null;
    cursor = -1;
    emptyText = "";

    /**
     * @param {object} actions
     * @param {(row: Row) => void} [actions.choose]  the cursor came to the row
     * @param {(row: Row) => void} actions.open  on Enter or a double click
     * @param {(row: Row, target: Element) => void} [actions.click]
     */
    constructor(actions) {
        this.actions = actions;
        this.element.setAttribute("role", "grid");
        this.head.setAttribute("role", "row");
        this.scroller.addEventListener("scroll", () => this.paint());
        // Rows are replaced as the state changes, so a click may not end on the row it began on.
        this.body.addEventListener("mousedown", (event) => {
            const index = this.indexAt(event);
            if (event.button || !this.rows[index]) return;
            if (event.detail > 1) event.preventDefault();
            const target = /** @type {Element} */ (event.target);
            const isPlain = !actions.click || !target.closest(".clickable");
            this.moveTo(index);
            if (!isPlain) actions.click?.(this.rows[index], target);
            else if (event.detail === 2) actions.open(this.rows[index]);
        });
        this.scroller.addEventListener("contextmenu", (event) => {
            const index = this.indexAt(event);
            if (this.rows[index]) openFunctionMenu(event, this.rows[index].func);
        });
    }

    /** @param {MouseEvent} event */
    indexAt({ clientY }) {
        return Math.floor((clientY - this.sheet.getBoundingClientRect().top) / LIST_ROW);
    }

    /**
     * @param {Column<Row>[]} columns
     * @param {(column: Column<Row>) => Node | string} [titleOf]
     */
    setColumns(columns, titleOf = ({ title }) => title) {
        this.columns = columns;
        this.head.replaceChildren(...columns.map((column) =>
            this.cellOf(column, "columnheader", [titleOf(column)])));
    }

    /**
     * @param {Column<Row>} column
     * @param {string} role
     * @param {(Node | string)[]} content
     */
    cellOf({ id }, role, content) {
        const cell = element("div", `cell cell-${id}`, ...content);
        cell.setAttribute("role", role);
        return cell;
    }

    /** The indices of the first row in sight, and of the one after the last. */
    visibleRange() {
        const { scrollTop, clientHeight } = this.scroller;
        const first = Math.max(0, Math.floor(scrollTop / LIST_ROW));
        return [first, Math.ceil((scrollTop + clientHeight) / LIST_ROW)];
    }

    paint() {
        this.sheet.style.height = `${Math.max(this.rows.length, 1) * LIST_ROW}px`;
        this.element.setAttribute("aria-rowcount", String(this.rows.length));
        const [first, end] = this.visibleRange();
        this.body.style.top = `${first * LIST_ROW}px`;
        this.body.replaceChildren(...this.rows.slice(first, end).map((row, offset) => {
            const cells = this.columns.map((column) =>
                this.cellOf(column, "gridcell", column.cell(row)));
            const line = element("div", "row", ...cells);
            line.classList.toggle("is-match", Boolean(this.matches?.[row.func]));
            line.setAttribute("role", "row");
            line.setAttribute("aria-selected", String(first + offset === this.cursor));
            return line;
        }));
        if (!this.rows.length) this.body.append(element("div", "list-empty muted", this.emptyText));
    }

    revealCursor() {
        const { scrollTop, clientHeight } = this.scroller;
        const top = this.cursor * LIST_ROW;
        this.sheet.style.height = `${this.rows.length * LIST_ROW}px`;
        this.scroller.scrollTop = Math.min(top, Math.max(scrollTop, top + LIST_ROW - clientHeight));
    }

    /** @param {number} index */
    moveTo(index) {
        if (!this.rows.length) return;
        this.cursor = Math.max(0, Math.min(index, this.rows.length - 1));
        this.revealCursor();
        this.paint();
        this.actions.choose?.(this.rows[this.cursor]);
    }

    /** @param {KeyboardEvent} event */
    onKey({ key }) {
        const page = Math.floor(this.scroller.clientHeight / LIST_ROW) - 1;
        const step = new Map([
            ["ArrowDown", 1], ["j", 1], ["ArrowUp", -1], ["k", -1], ["PageDown", page],
            ["PageUp", -page], ["End", Infinity], ["Home", -Infinity],
        ]).get(key);
        if (step !== undefined) this.moveTo(this.cursor + step);
        else if (key === "Enter" && this.rows[this.cursor])
            this.actions.open(this.rows[this.cursor]);
        else return false;
        return true;
    }
}
