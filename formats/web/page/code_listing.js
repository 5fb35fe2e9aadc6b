// Draws the rows of one annotation, with their heat and the arrows of jumps, and keeps a cursor.

/**
 * @typedef {object} CodeRow  an AnnotationRow of annotate.h, without what is empty or 0
 * @property {"heading" | "source" | "instruction" | "gap"} kind
 * @property {number} [self]
 * @property {number} [total]
 * @property {string} [text]
 * @property {string} [remark]
 * @property {string} [target]  the name of what a call or a jump leads to
 * @property {number} [callee]  the costliest function that was sampled beneath
 * @property {number} [jump]  the row that a jump leads to
 * @property {string} [address]
 * @property {string} [file]
 * @property {number} [line]
 * @property {string} [arrows]  as annotation_draw_jumps writes them in ASCII
 *
 * @typedef {{rows: CodeRow[], notes: string[]}} CodeRows
 *
 * @typedef {object} CodeAnswer
 * @property {number} self
 * @property {number} total
 * @property {CodeRows} [source]
 * @property {CodeRows} [machine]  instructions, under their source lines where those are known
 *
 * @typedef {"source" | "both" | "machine"} CodeMode
 */

const CODE_ROW_HEIGHT = 19;
const CODE_LANE_WIDTH = 8;
/** The browser lays out only the blocks in sight, since a function can have 50,000 rows. */
const CODE_BLOCK_ROWS = 100;

/**
 * The strokes within a cell of the arrows, from its top left.
 * @type {Record<string, string | undefined>}
 */
const CODE_STROKES = {
    "|": "m4.5 0v19",
    "-": "m0 9.5h8",
    "+": "m4.5 0v19m0-9.5h3.5",
    ",": "m4.5 19v-6.5q0-3 3-3h.5",
    "`": "m4.5 0v6.5q0 3 3 3h.5",
    ">": "m0 9.5h7m-3.5-3l3.5 3l-3.5 3",
};

/** @param {CodeRow[]} rows */
function drawCodeArrows(rows) {
    const space = "http://www.w3.org/2000/svg";
    const strokes = rows.flatMap(({ arrows = "" }, y) => [...arrows].map((cell, x) =>
        (cell === " " ? "" :
            `M${x * CODE_LANE_WIDTH} ${y * CODE_ROW_HEIGHT}${CODE_STROKES[cell]}`)));
    const path = document.createElementNS(space, "path");
    path.setAttribute("d", strokes.join(""));
    const picture = document.createElementNS(space, "svg");
    picture.classList.add("code-arrows");
    picture.append(path);
    return picture;
}

class CodeListing {
    /**
     * @param {CodeAnswer} answer
     * @param {CodeMode} mode  one that the answer has rows for
     * @param {Profile} profile
     * @param {string} unit
     */
    constructor(answer, mode, profile, unit) {
        this.answer = answer;
        this.mode = mode;
        this.profile = profile;
        this.unit = unit;
        this.allRows = (mode === "source" ? answer.source : answer.machine)?.rows ?? [];
        this.rows = this.allRows.filter((row) => mode !== "machine" || row.kind !== "source");
        this.cursor = -1;
        this.sought = "";
        this.lines = this.rows.map((row, index) => this.drawRow(row, index));
        this.element = element("div", `code-listing code-${mode}`);
        for (let at = 0; at < this.rows.length; at += CODE_BLOCK_ROWS) {
            const rows = this.rows.slice(at, at + CODE_BLOCK_ROWS);
            const block = element("div", "code-block", ...this.lines.slice(at, at + rows.length));
            block.style.height = `${rows.length * CODE_ROW_HEIGHT}px`;
            if (rows[0].arrows) block.append(drawCodeArrows(rows));
            this.element.append(block);
        }
        /** @param {(row: CodeRow) => string | number | undefined} field */
        const widest = (field) =>
            this.rows.reduce((most, row) => Math.max(most, String(field(row) ?? "").length), 0);
        const style = this.element.style;
        style.setProperty("--row", `${CODE_ROW_HEIGHT}px`);
        style.setProperty("--lanes", `${widest((row) => row.arrows) * CODE_LANE_WIDTH}px`);
        style.setProperty("--place", `${widest((row) => row.address ?? row.line)}ch`);
        const longest = widest((row) => [row.text, row.remark, row.target].join(""));
        style.setProperty("--longest", `${longest}ch`);
        /** The rows that have a cost, hottest first. */
        this.hottest = this.rows.map((_, index) => index).filter((index) => this.heat(index) > 0)
            .sort((a, b) => this.heat(b) - this.heat(a));
    }

    /** @param {CodeRow} row */
    isSum(row) {
        return this.mode === "both" && row.kind === "source";
    }

    /**
     * Where the function mostly calls, its costliest call is of more interest than its own code.
     * @param {number} index
     */
    heat(index) {
        const row = this.rows[index];
        const mostlyCalls = this.answer.self < this.answer.total / 2;
        return this.isSum(row) ? 0 : (mostlyCalls ? row.total : row.self) ?? 0;
    }

    /** @param {number | undefined} cost */
    drawCost(cost) {
        const cell = element("span", "code-cost",
            cost ? formatPercent(cost, this.answer.total) : "");
        if (cost) cell.title = formatValue(this.unit, cost);
        return cell;
    }

    /**
     * @param {CodeRow} row
     * @param {number} index
     */
    drawLinks({ address, callee, target, jump }, index) {
        const links = [];
        const label = callee === undefined ? undefined : this.profile.functions[callee]?.label;
        // A label may add parameters to the name. Through a stub or a pointer, the two differ.
        if (target && !label?.startsWith(target))
            links.push(element("span", "code-target", target));
        if (label) {
            links.push(button(label, "Show the code of the costliest callee here (Enter)",
                () => changeState({ selected: callee }), "code-link code-callee"));
            if (address && !target)
                links.push(element("span", "code-remark", "the costliest target"));
        }
        if (jump)
            links.push(button("follow", "Go to where it jumps (Enter)",
                () => this.moveTo(this.landing(index)), "code-link code-jump"));
        return links;
    }

    /**
     * @param {CodeRow} row
     * @param {number} index
     */
    drawRow(row, index) {
        const { self, total, text = "", remark, file = "" } = row;
        const isSum = this.isSum(row);
        const line = element("div", `code-row code-is-${row.kind}`,
            this.drawCost(self), this.drawCost(total === self ? 0 : total),
            element("span", "code-place", String(row.address ?? (isSum ? "" : row.line ?? ""))),
            element("span", "code-text",
                row.kind === "gap" ? "⋯" : isSum ? text.trimStart() : text),
            ...(isSum ? [] : this.drawLinks(row, index)));
        const place = isSum ? `${file.replace(/.*\//, "")}:${row.line}` : "";
        const aside = row.kind === "heading" ? file : [place, remark].filter(Boolean).join("  ");
        if (aside) line.append(element("span", "code-remark", aside));
        if (total && total > 0 && !isSum) {
            // The root keeps small shares visible.
            line.style.setProperty("--heat", Math.sqrt(total / this.answer.total).toFixed(2));
            line.classList.add("code-warm");
        }
        line.addEventListener("mousedown", () => this.mark(index));
        return line;
    }

    /** The hottest rows at their places in the whole listing, to go beside its scroll bar. */
    drawMap() {
        const mostMarks = 200;
        return this.hottest.slice(0, mostMarks).reverse().map((index) => {
            const mark = element("div", "code-mark");
            mark.title = formatPercent(this.heat(index), this.answer.total);
            mark.style.top = `${(100 * index) / this.rows.length}%`;
            mark.style.setProperty("--heat", String(this.heat(index) / this.heat(this.hottest[0])));
            mark.addEventListener("click", () => this.moveTo(index));
            return mark;
        });
    }

    /** @param {number} index */
    mark(index) {
        for (const line of this.element.querySelectorAll(".code-cursor, .code-landing"))
            line.classList.remove("code-cursor", "code-landing");
        this.cursor = index;
        this.lines[index].classList.add("code-cursor");
        this.lines[this.landing(index)]?.classList.add("code-landing");
    }

    /**
     * Where the row's jump leads, or -1.
     * @param {number} index
     */
    landing(index) {
        const jump = this.rows[index]?.jump;
        return jump ? this.rows.indexOf(this.allRows[jump]) : -1;
    }

    /**
     * @param {number} index
     * @param {ScrollLogicalPosition} block
     */
    moveTo(index, block = "center") {
        if (!this.rows.length) return;
        this.mark(Math.min(Math.max(index, 0), this.rows.length - 1));
        this.lines[this.cursor].firstElementChild?.scrollIntoView({ block, inline: "nearest" });
    }

    /** @param {number} step  1 for the next in order of cost, -1 for the one before */
    moveByHeat(step) {
        const rank = this.hottest.indexOf(this.cursor);
        this.moveTo(this.hottest.at(rank < 0 ? 0 : (rank + step) % this.hottest.length) ?? 0);
    }

    /**
     * Marks the rows that hold the text, in any case, and goes to the first.
     * @param {string} text
     */
    search(text) {
        if (text === this.sought) return;
        this.sought = text;
        const wanted = text.toLowerCase();
        const matches = this.lines.map((line) => line.classList.toggle("code-match",
            Boolean(text) && [...line.children].slice(2)
                .some((cell) => cell.textContent?.toLowerCase().includes(wanted))));
        // A search that led here, for the function's name, must not take the cursor off the heat.
        if (document.activeElement instanceof HTMLInputElement && matches.includes(true))
            this.moveTo(matches.indexOf(true));
    }

    follow() {
        const callee = this.rows[this.cursor]?.callee;
        if (this.landing(this.cursor) >= 0) this.moveTo(this.landing(this.cursor));
        else if (callee !== undefined) changeState({ selected: callee });
    }
}
