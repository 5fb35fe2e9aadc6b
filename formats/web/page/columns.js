// The columns that the lists share.

/**
 * A cost, and its share of the whole over a bar.
 * @param {Slice} slice
 * @param {"self" | "total"} cost
 * @param {number} whole
 * @returns {Column<Figures>}
 */
function costColumn(slice, cost, whole) {
    return {
        id: cost,
        title: cost === "self" ? "Self" : "Total",
        compare: (a, b) => b[cost] - a[cost] || b.total - a.total,
        cell(row) {
            if (!row[cost]) return [element("span", "value muted", "0"), element("span", "share")];
            const share = element("span", "share has-bar", formatPercent(row[cost], whole));
            share.style.setProperty("--share", `${(100 * row[cost]) / whole}%`);
            return [element("span", "value", formatValue(slice.metric.unit, row[cost])), share];
        },
    };
}

/**
 * @param {Slice} slice
 * @param {"self" | "total"} cost
 * @returns {Column<Figures>}
 */
function changeColumn(slice, cost) {
    return {
        id: `${cost}-change`,
        title: cost === "self" ? "Change in self" : "Change in total",
        compare: byWeight(slice, cost),
        cell(row) {
            const [before, after] = [cost === "self" ? row.baseSelf : row.baseTotal, row[cost]];
            const isReal = isSignificant(slice.metric, before, after);
            const tone = !isReal ? "muted" : after > before ? "grown" : "shrunk";
            const { unit } = slice.metric;
            const value = element("span", `value ${tone}`, formatChange(unit, before, after));
            value.title = `Was ${formatValue(unit, before)}${isReal ? "" : "; within noise"}`;
            const share = element("span", `share ${tone}`, formatChangePercent(before, after));
            return [value, share, element("span", `star ${tone}`, isReal ? "*" : "")];
        },
    };
}

/**
 * @param {Slice} slice
 * @param {("self" | "total")[]} costs
 * @param {number} [whole]
 */
function costColumns(slice, costs, whole = slice.total) {
    return costs.flatMap((cost) =>
        [costColumn(slice, cost, whole), ...(slice.base ? [changeColumn(slice, cost)] : [])]);
}

/**
 * @param {Slice} slice
 * @returns {Column<Figures>}
 */
function functionColumn({ functions }) {
    return {
        id: "function",
        title: "Function",
        compare: (a, b) => compareTexts(functions[a.func].label, functions[b.func].label),
        cell: ({ func, inlined }) => [
            swatch(functionColor(functions[func], inlined)),
            nameElement(functions[func].label),
            inlined ? element("span", "tag", "inlined") : "",
        ],
    };
}

/**
 * @param {Slice} slice
 * @returns {Column<Figures>}
 */
function placeColumn({ functions }) {
    return {
        id: "place",
        title: "Module and file",
        compare: (a, b) => compareTexts(functions[a.func].module, functions[b.func].module) ||
            compareTexts(functions[a.func].file, functions[b.func].file) || b.self - a.self,
        cell({ func }) {
            const place = element("span", "clipped", placeText(functions[func]));
            place.title = functions[func].file;
            return [place];
        },
    };
}
