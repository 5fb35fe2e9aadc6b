// The bar that describes the selected function, and what can be done with a function.

/** @typedef {"focus" | "ignore" | "hide"} RuleKind */

/** @type {{kind: RuleKind, title: string, key: string, meaning: string}[]} */
const RULE_KINDS = [
    { kind: "focus", title: "Focus", key: "f", meaning: "Keep only the stacks that hold it" },
    { kind: "ignore", title: "Ignore", key: "i", meaning: "Drop the stacks that hold it" },
    { kind: "hide", title: "Hide", key: "h", meaning: "Drop its frames; callers take their cost" },
];

/**
 * @param {RuleKind} kind
 * @param {string} pattern
 */
function addRule(kind, pattern) {
    const state = currentState();
    const selected = kind === "focus" ? state.selected : -1;
    changeState({ [kind]: [...new Set([...state[kind], pattern])], selected });
}

/**
 * Selects a function, and offers its actions at the pointer.
 * @param {MouseEvent} event
 * @param {number} func
 */
function openFunctionMenu(event, func) {
    event.preventDefault();
    const place = { left: event.clientX, top: event.clientY };
    window.dispatchEvent(new CustomEvent("functionmenu", { detail: { place, func } }));
}

/**
 * @param {Slice} slice
 * @param {Figures} figures
 */
function functionSummary(slice, { func, self, total, baseSelf, baseTotal }) {
    const { unit } = slice.metric;
    /** @type {(title: string, cost: number, before: number) => HTMLElement} */
    const figure = (title, cost, before) => element("span", "figure",
        element("span", "muted", `${title} `), element("b", "", formatValue(unit, cost)),
        slice.base ? `, was ${formatValue(unit, before)}`
            : cost ? ` (${formatPercent(cost, slice.total)})` : "");
    return [
        swatch(functionColor(slice.functions[func])),
        nameElement(slice.functions[func].label),
        element("span", "place clipped muted", placeText(slice.functions[func])),
        figure("Self", self, baseSelf),
        figure("Total", total, baseTotal),
    ];
}

/**
 * @param {Profile} profile
 * @param {View[]} tabs
 */
function makeDetails(profile, tabs) {
    /** @param {number} func */
    const labelOf = (func) => profile.functions[func].label;
    /** @type {{title: string, key: string, meaning: string, act: (func: number) => void}[]} */
    const actions = [
        { view: "callers", title: "Callers", key: "c", meaning: "Show its callers and callees" },
        { view: "code", title: "Code", key: "a", meaning: "Show its source and machine code" },
    ].filter(({ view }) => tabs.some(({ id }) => id === view)).map((action) => (
        { ...action, act: (func) => changeState({ view: action.view, selected: func }) }));
    for (const rule of RULE_KINDS)
        actions.push({ ...rule, act: (func) => addRule(rule.kind, exactPattern(labelOf(func))) });
    if (navigator.clipboard) {
        actions.push({ title: "Copy name", key: "y", meaning: "Copy its whole name",
            act: (func) => navigator.clipboard.writeText(labelOf(func)) });
    }

    /** @type {(func: number, after?: () => void) => HTMLElement[]} */
    const buttons = (func, after) => actions.map(({ title, key, meaning, act }) =>
        button(title, `${meaning} (${key})`, () => {
            after?.();
            act(func);
        }));
    window.addEventListener("functionmenu", (event) => {
        const { place, func } = /** @type {CustomEvent} */ (event).detail;
        const heading = element("div", "menu-heading", nameElement(labelOf(func)));
        const menu = openPopup("menu", place, heading, ...buttons(func, () => menu.close()));
    });

    const bar = element("footer", "details");
    /** @type {{slice: Slice, func: number} | null} */
    let shown = null;
    return {
        element: bar,
        /** @type {[string, string][]} */
        keys: actions.map(({ key, meaning }) => [key, meaning]),
        /** @param {Scene} scene */
        render({ slice, state: { selected: func } }) {
            if (shown?.slice === slice && shown.func === func) return;
            shown = { slice, func };
            if (profile.functions[func])
                bar.replaceChildren(...functionSummary(slice, figuresOf(slice, func)),
                    ...buttons(func));
            else
                bar.replaceChildren(element("span", "muted",
                    "Click a function to select it, or right-click for a menu. ? lists the keys."));
        },
        /** @param {KeyboardEvent} event */
        onKey(event) {
            const { selected } = currentState();
            const action = profile.functions[selected] &&
                actions.find(({ key }) => key === event.key);
            action?.act(selected);
            return Boolean(action);
        },
    };
}
