// The selected function's source and machine code, with the cost of each row.

/** @type {[CodeMode, string][]} */
const CODE_MODES = [["source", "Source"], ["both", "Both"], ["machine", "Machine code"]];

/**
 * The parameters of selection.h.
 * @param {Scene} scene
 * @returns {RequestParams}
 */
function codeSelection({ state, profile, metric }) {
    return {
        threads: chosenThreads(profile.threads, state.threads).join("."),
        steps: state.time && metric.hasTimeline ? stepsOf(profile, state.time).join("-") : "",
        focus: state.focus.join("\n"),
        ignore: state.ignore.join("\n"),
        hide: state.hide.join("\n"),
    };
}

/**
 * Where the rows' costs are not those of the other views.
 * @param {Scene} scene
 */
function codeCaveats(scene) {
    const { state, metric, slice } = scene;
    const caveats = [];
    if (!IS_SERVED && Object.values(codeSelection(scene)).some(Boolean))
        caveats.push("in a file, these costs ignore what is selected here; " +
            "in dprof serve they follow it");
    if (IS_SERVED && state.time && !metric.hasTimeline)
        caveats.push(`these costs ignore the range of time, since ${metric.name} has no ` +
            "timeline; use dprof serve --time");
    if (slice.base)
        caveats.push("these are the later profile's costs, as the base may be of another build");
    return caveats;
}

/**
 * @param {CodeAnswer} answer
 * @returns {CodeMode[]}  those that have rows, the fullest first
 */
function codeModesOf({ source, machine }) {
    /** @type {CodeMode[]} */
    const modes = [];
    if (source?.rows.length && machine?.rows.length) modes.push("both");
    if (machine?.rows.length) modes.push("machine");
    if (source?.rows.length) modes.push("source");
    return modes;
}

class CodeView {
    id = "code";
    title = "Code";
    /** @type {[string, string][]} */
    keys = [
        [". or *", "Next hottest row"],
        [",", "The one before"],
        ["↑ ↓", "Move by a row"],
        ["Enter", "Follow the jump, or open the callee"],
        ["s", "Source, both or machine code"],
    ];

    /** @type {Scene | null} */
    scene = null;
    /** The latest request; answers to earlier ones are dropped. */
    request = "";
    /** @type {{func: number, answer: CodeAnswer, modes: CodeMode[]} | null} */
    loaded = null;
    /** @type {CodeListing | null} */
    listing = null;
    /**
     * By function and mode, so that Back returns to the call.
     * @type {Map<string, number>}
     */
    cursors = new Map();
    listingKey = "";

    heading = element("div", "code-title");
    modeButtons = CODE_MODES.map(([mode, title]) =>
        button(title, "Switch with s", () => changeState({ code: mode })));
    next = button("Next hottest", "Go to the next row in order of cost (.)",
        () => this.listing?.moveByHeat(1));
    notes = element("div", "code-notes");
    scroller = element("div", "code-scroller");
    map = element("div", "code-map");
    columns = element("div", "code-columns", element("span", "code-cost", "Self"),
        element("span", "code-cost", "Total"),
        element("span", "", "as shares of the function's total"));
    element = element("div", "code-view",
        element("div", "view-bar", this.heading, this.next,
            element("div", "segments", ...this.modeButtons)),
        this.notes, this.columns, element("div", "code-body", this.scroller, this.map));

    /** @param {Scene} scene */
    render(scene) {
        this.scene = scene;
        const func = functionInHand(scene);
        if (func < 0) return;
        if (func !== scene.state.selected) changeState({ selected: func }, { replace: true });
        const selection = IS_SERVED ? codeSelection(scene) : {};
        const params = { function: func, metric: scene.metric.name, ...selection };
        const request = requestText("code", params);
        if (request !== this.request) {
            this.request = request;
            this.fetch(scene, func, params);
        } else if (this.loaded) {
            this.show();
        }
    }

    /**
     * @param {Scene} scene
     * @param {number} func
     * @param {RequestParams} params
     */
    async fetch(scene, func, params) {
        const { request } = this;
        this.loaded = null;
        this.element.setAttribute("aria-busy", "true");
        /** @type {CodeAnswer | Error} */
        const answer = await loadJson("code", params).catch((error) => error);
        if (request !== this.request) return;
        this.element.removeAttribute("aria-busy");
        this.setListing(null, "");
        const { label, whyNoCode } = scene.profile.functions[func];
        this.heading.replaceChildren(nameElement(label));
        if (!(answer instanceof Error)) {
            const { unit, isEstimated } = scene.metric;
            this.heading.append(element("span", "muted clipped",
                `${isEstimated ? "about " : ""}${formatValue(unit, answer.total)} total, ` +
                `${formatValue(unit, answer.self)} in its own and inlined code`));
            this.loaded = { func, answer, modes: codeModesOf(answer) };
            this.show();
        } else if (canLoad("code", params)) {
            this.showInstead(answer.message);
        } else if (whyNoCode) {
            this.showInstead(`There is no source or machine code to show: ${whyNoCode}.`,
                ...this.offerEmbedded(scene));
        } else {
            this.showInstead("This file holds code only for the functions with the highest self " +
                "cost, if for any. For this one, use dprof serve or dprof annotate.",
            ...this.offerEmbedded(scene));
        }
    }

    /** @param {Scene} scene */
    offerEmbedded({ profile, metric }) {
        return [...document.querySelectorAll("script[data-request^='code?']")]
            .map((block) => new URLSearchParams(block.getAttribute("data-request")?.split("?")[1]))
            .filter((params) => params.get("metric") === metric.name)
            .map((params) => Number(params.get("function")))
            .map((func) => button(profile.functions[func].label, "",
                () => changeState({ selected: func }), "clipped"));
    }

    /**
     * @param {string} text
     * @param {HTMLElement[]} choices
     */
    showInstead(text, ...choices) {
        this.setListing(null, "");
        this.notes.replaceChildren();
        this.showControls([], undefined);
        this.scroller.replaceChildren(
            element("div", "code-message", element("p", "", text), ...choices));
    }

    /**
     * @param {CodeMode[]} modes
     * @param {CodeMode | undefined} chosen
     */
    showControls(modes, chosen) {
        CODE_MODES.forEach(([mode], index) => {
            this.modeButtons[index].disabled = !modes.includes(mode);
            this.modeButtons[index].setAttribute("aria-pressed", String(mode === chosen));
        });
        this.columns.hidden = this.next.disabled = !chosen;
    }

    /**
     * @param {CodeListing | null} listing
     * @param {string} key
     */
    setListing(listing, key) {
        if (this.listing) this.cursors.set(this.listingKey, this.listing.cursor);
        this.listing = listing;
        this.listingKey = key;
        this.map.replaceChildren(...(listing?.drawMap() ?? []));
        if (!listing) return;
        this.scroller.replaceChildren(listing.element);
        const cursor = this.cursors.get(key) ?? -1;
        this.map.style.maxHeight = `${listing.rows.length * CODE_ROW_HEIGHT}px`;
        if (cursor < 0) listing.moveByHeat(1);
        else listing.moveTo(cursor);
    }

    show() {
        if (!this.scene || !this.loaded) return;
        const { state, profile, metric } = this.scene;
        const { func, answer, modes } = this.loaded;
        const mode = modes.find((each) => each === state.code) ?? modes.at(0);
        const shown = mode === "source" ? answer.source : answer.machine ?? answer.source;
        const notes = shown?.notes ?? [];
        if (!mode) {
            this.showInstead(
                answer.total ? notes.join("; ") : `It has no ${metric.name} in this selection.`);
            return;
        }
        this.showControls(modes, mode);
        this.notes.replaceChildren(...[...codeCaveats(this.scene), ...notes]
            .map((note) => element("div", "code-note", note)));
        if (this.listing?.mode !== mode) {
            const listing = new CodeListing(answer, mode, profile, metric.unit);
            this.setListing(listing, `${func} ${mode} ${metric.name} ${listing.rows.length}`);
        }
        this.listing?.search(state.search);
    }

    /** @param {KeyboardEvent} event */
    onKey({ key }) {
        const { listing, loaded } = this;
        if (!listing || !loaded) return false;
        const page = Math.floor(this.scroller.clientHeight / CODE_ROW_HEIGHT) - 1;
        const moves = new Map([["ArrowUp", -1], ["ArrowDown", 1], ["PageUp", -page],
            ["PageDown", page], ["Home", -Infinity], ["End", Infinity]]);
        const { modes } = loaded;
        if (moves.has(key)) listing.moveTo(listing.cursor + (moves.get(key) ?? 0), "nearest");
        else if ([".", "*", ","].includes(key)) listing.moveByHeat(key === "," ? -1 : 1);
        else if (key === "Enter") listing.follow();
        else if (key === "s")
            changeState({ code: modes[(modes.indexOf(listing.mode) + 1) % modes.length] });
        else return false;
        return true;
    }
}

/** @returns {View} */
function makeCodeView() {
    return new CodeView();
}
