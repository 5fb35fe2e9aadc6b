// What the user chose. It lives in the URL's fragment, so Back works and a view can be shared.

/**
 * @typedef {object} State
 * @property {string} view  the id of a tab; empty for the first
 * @property {string} metric  empty for the default
 * @property {number[]} threads  indices of the profile's threads; empty for all
 * @property {[number, number] | null} time  from and to, in ns from the start of the recording
 * @property {[number, number] | null} window  the part of that time which the chart of calls shows
 * @property {string[]} focus  patterns, as for --focus
 * @property {string[]} ignore
 * @property {string[]} hide
 * @property {string} search
 * @property {number} selected  the function that callers and code are shown for, or -1
 * @property {boolean} inverted
 * @property {number[]} zoom  the functions on the way to the frame that fills the flame graph
 * @property {string} sort  a column of the table; after "-", in the opposite order
 * @property {string} code  a CodeMode; empty for the fullest that there is
 */

/** @param {string} fragment @returns {State} */
function parseState(fragment) {
    const fields = new URLSearchParams(fragment.replace(/^#/, ""));
    /** @param {string} name */
    const text = (name) => fields.get(name) ?? "";
    /** @param {string} name */
    const numbers = (name) => (text(name).match(/\d+/g) ?? []).map(Number);
    /** @param {string} name @returns {[number, number] | null} */
    const span = (name) => {
        const [from, to] = numbers(name);
        return from < to ? [from, to] : null;
    };
    return {
        view: text("view"),
        metric: text("metric"),
        threads: numbers("threads"),
        time: span("time"),
        window: span("window"),
        focus: fields.getAll("focus"),
        ignore: fields.getAll("ignore"),
        hide: fields.getAll("hide"),
        search: text("search"),
        selected: numbers("function")[0] ?? -1,
        inverted: fields.has("inverted"),
        zoom: numbers("zoom"),
        sort: text("sort"),
        code: text("code"),
    };
}

/** @param {State} state */
function formatState(state) {
    const fields = [
        ["view", state.view],
        ["metric", state.metric],
        ["threads", state.threads.join(".")],
        ["time", state.time?.map(Math.round).join("-") ?? ""],
        ["window", state.window?.map(Math.round).join("-") ?? ""],
        ...state.focus.map((pattern) => ["focus", pattern]),
        ...state.ignore.map((pattern) => ["ignore", pattern]),
        ...state.hide.map((pattern) => ["hide", pattern]),
        ["search", state.search],
        ["function", state.selected < 0 ? "" : String(state.selected)],
        ["inverted", state.inverted ? "1" : ""],
        ["zoom", state.zoom.join(".")],
        ["sort", state.sort],
        ["code", state.code],
    ];
    return `#${new URLSearchParams(fields.filter(([, value]) => value))}`;
}

// Browsers refuse to rewrite the URL as often as a held key repeats, so a change may wait here.
const urlWriter = { waiting: "", timer: 0, restMs: 150 };

function currentState() {
    return parseState(urlWriter.waiting || location.hash);
}

function writeWaitingState() {
    clearTimeout(urlWriter.timer);
    urlWriter.timer = urlWriter.waiting ? setTimeout(writeWaitingState, urlWriter.restMs) : 0;
    if (urlWriter.waiting) history.replaceState(null, "", urlWriter.waiting);
    urlWriter.waiting = "";
}

/**
 * Changes the state, after which the shell renders the views.
 * @param {Partial<State>} change
 * @param {{replace?: boolean}} options  replace: add no step for Back, as while typing
 */
function changeState(change, { replace = false } = {}) {
    const state = currentState();
    const fragment = formatState({ ...state, ...change });
    if (fragment === formatState(state)) return;
    if (replace) urlWriter.waiting = fragment;
    if (!replace || !urlWriter.timer) writeWaitingState();
    if (!replace) history.pushState(null, "", fragment);
    window.dispatchEvent(new Event("statechange"));
}

/** @param {() => void} listener */
function onStateChange(listener) {
    window.addEventListener("statechange", listener);
    window.addEventListener("popstate", () => {
        urlWriter.waiting = "";
        listener();
    });
}
