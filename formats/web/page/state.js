// What the user chose. It lives in the URL's fragment, so Back works and a view can be shared.

/**
 * @typedef {object} State
 * @property {string} view  the id of a tab; empty for the first
 * @property {string} metric  empty for the default
 * @property {number[]} threads  indices of the profile's threads; empty for all
 * @property {[number, number] | null} time  from and to, in ns from the start of the recording
 * @property {string[]} focus  patterns, as for --focus
 * @property {string[]} ignore
 * @property {string[]} hide
 * @property {boolean} noInline
 * @property {string} search
 * @property {number} selected  the function that callers and code are shown for, or -1
 * @property {boolean} inverted
 * @property {number[]} zoom  the functions on the way to the frame that fills the flame graph
 * @property {string} sort  a column of the table; after "-", in the opposite order
 */

/** @param {string} fragment @returns {State} */
function parseState(fragment) {
    const fields = new URLSearchParams(fragment.replace(/^#/, ""));
    /** @param {string} name */
    const text = (name) => fields.get(name) ?? "";
    /** @param {string} name */
    const numbers = (name) => (text(name).match(/\d+/g) ?? []).map(Number);
    const [from, to] = numbers("time");
    return {
        view: text("view"),
        metric: text("metric"),
        threads: numbers("threads"),
        time: from < to ? [from, to] : null,
        focus: fields.getAll("focus"),
        ignore: fields.getAll("ignore"),
        hide: fields.getAll("hide"),
        noInline: fields.has("no-inline"),
        search: text("search"),
        selected: numbers("function")[0] ?? -1,
        inverted: fields.has("inverted"),
        zoom: numbers("zoom"),
        sort: text("sort"),
    };
}

/** @param {State} state */
function formatState(state) {
    const fields = [
        ["view", state.view],
        ["metric", state.metric],
        ["threads", state.threads.join(".")],
        ["time", state.time?.map(Math.round).join("-") ?? ""],
        ...state.focus.map((pattern) => ["focus", pattern]),
        ...state.ignore.map((pattern) => ["ignore", pattern]),
        ...state.hide.map((pattern) => ["hide", pattern]),
        ["no-inline", state.noInline ? "1" : ""],
        ["search", state.search],
        ["function", state.selected < 0 ? "" : String(state.selected)],
        ["inverted", state.inverted ? "1" : ""],
        ["zoom", state.zoom.join(".")],
        ["sort", state.sort],
    ];
    return `#${new URLSearchParams(fields.filter(([, value]) => value))}`;
}

function currentState() {
    return parseState(location.hash);
}

/**
 * Changes the state, after which the shell renders the views.
 * @param {Partial<State>} change
 * @param {{replace?: boolean}} [options]  replace: add no step for Back, as while typing
 */
function changeState(change, { replace = false } = {}) {
    const state = currentState();
    const fragment = formatState({ ...state, ...change });
    if (fragment === formatState(state)) return;
    if (replace) history.replaceState(null, "", fragment);
    else history.pushState(null, "", fragment);
    window.dispatchEvent(new Event("statechange"));
}

/** @param {() => void} listener */
function onStateChange(listener) {
    window.addEventListener("statechange", listener);
    window.addEventListener("popstate", listener);
}
