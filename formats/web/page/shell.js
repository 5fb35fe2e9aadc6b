// The frame around the views. It turns the state into a scene, and hands out the keys.

/**
 * Makes scenes, and works out again only what a change of state bears on.
 * @param {Profile} profile
 * @returns {(state: State) => Promise<Scene>}
 */
function makeSceneBuilder(profile) {
    const findSamples = makeSampleFinder(profile);
    /** @type {{key: string, slice: Slice} | null} */
    let sliced = null;
    /** @type {{key: string, matches: Uint8Array | null} | null} */
    let searched = null;
    return async (state) => {
        const [asked, usual] = [state.metric, profile.first.metric].map(
            (wanted) => profile.metrics.find(({ name }) => name === wanted));
        const metric = asked ?? usual ?? profile.metrics[0];
        const { time, threads, focus, ignore, hide, search } = state;
        const key = JSON.stringify([metric.name, time, threads, focus, ignore, hide]);
        if (sliced?.key !== key) {
            const samples = await findSamples(metric, time);
            sliced = { key, slice: buildSlice(profile, metric, samples, state) };
        }
        const searchKey = `${profile.functions.length} ${search}`;
        if (searched?.key !== searchKey) {
            const matches = search ? matchSearch(profile.functions, search) : null;
            searched = { key: searchKey, matches };
        }
        return { state, profile, metric, slice: sliced.slice, matches: searched.matches };
    };
}

class Shell {
    /** @type {Scene | null} */
    scene = null;
    isUpdating = false;
    isStale = false;

    search = makeSearchBox();
    threads = button("Threads", "Choose threads (T)", () => this.pickThreads(), "opens");
    rules = button("Filter", "Focus, ignore or hide by pattern (r)",
        () => this.pickRule(), "opens");
    summary = element("div", "summary");
    message = element("div", "message");
    switchTheme = followTheme(() => this.render());

    /** @param {Profile} profile */
    constructor(profile) {
        timeOfDay.startMs = profile.clockStart;
        this.buildScene = makeSceneBuilder(profile);
        this.views = viewMakers().flatMap((make) => make(profile) ?? []);
        this.strips = this.views.filter(({ isStrip }) => isStrip);
        this.tabs = this.views.filter(({ isStrip }) => !isStrip);
        this.tabButtons = this.tabs.map(({ title }, index) =>
            button(title, `${title} (${index + 1})`, () => this.openTab(index), "tab"));
        this.metric = makeMetricPicker(profile);
        this.details = makeDetails(profile, this.tabs);
        this.stage = element("main", "stage", ...this.tabs.map((tab) => tab.element), this.message);
        for (const tab of this.tabs) tab.element.hidden = true;
        this.message.hidden = true;
        document.body.append(
            this.makeHeader(profile), this.summary, ...this.strips.map((strip) => strip.element),
            this.makeTabBar(), this.stage, this.details.element);

        onStateChange(() => this.update());
        new ResizeObserver(() => requestAnimationFrame(() => this.render())).observe(this.stage);
        window.addEventListener("resize", () => this.render());
        document.addEventListener("keydown", (event) =>
            this.onKey(event) && event.preventDefault());
        // After a click, Enter and the arrows are for the view again.
        document.addEventListener("click", ({ target, detail }) => {
            if (detail && target instanceof HTMLButtonElement) target.blur();
        }, true);
    }

    /** @param {Profile} profile */
    makeHeader({ title, base }) {
        const heading = element("h1", "clipped", title);
        heading.title = title;
        const against = element("span", "header-base clipped");
        against.hidden = !base;
        if (base) against.textContent = against.title = `compared with ${baseText(base)}`;
        return element("header", "header",
            element("span", "brand", element("span", "brand-mark"), "dprof"), heading, against,
            this.metric.element, this.threads, this.rules,
            button("About", "Facts and notes (n)", () => this.showAbout(), "quiet"),
            button("Theme", "Light or dark (d)", this.switchTheme, "quiet"),
            button("?", "Keys (?)", () => this.showHelp(), "quiet"));
    }

    makeTabBar() {
        const tabs = element("div", "tabs", ...this.tabButtons);
        tabs.setAttribute("role", "tablist");
        for (const tab of this.tabButtons) tab.setAttribute("role", "tab");
        return element("nav", "tab-bar", tabs, this.search.element);
    }

    /** @param {number} index */
    openTab(index) {
        changeState({ view: index ? this.tabs[index].id : "" });
    }

    currentTab() {
        return this.tabs.find(({ id }) => id === this.scene?.state.view) ?? this.tabs[0];
    }

    /** While the server reads a range, changes pile up; only the last is then shown. */
    async update() {
        this.isStale = true;
        if (this.isUpdating) return;
        this.isUpdating = true;
        document.body.setAttribute("aria-busy", "true");
        while (this.isStale) {
            this.isStale = false;
            try {
                this.scene = await this.buildScene(currentState());
                this.render();
            } catch (error) {
                this.scene = null;
                this.showMessage(errorText(error), button("Go back", "", () => history.back()));
                reportError(error);
            }
        }
        document.body.removeAttribute("aria-busy");
        this.isUpdating = false;
    }

    /** @param {(Node | string)[]} content  nothing, to show the view again */
    showMessage(...content) {
        this.message.replaceChildren(...content);
        this.message.hidden = !content.length;
    }

    render() {
        const { scene } = this;
        if (!scene) return;
        const current = this.currentTab();
        if (current.element.hidden) hideTooltip();
        this.tabs.forEach((tab, index) => {
            tab.element.hidden = tab !== current;
            this.tabButtons[index].setAttribute("aria-selected", String(tab === current));
        });
        this.summary.replaceChildren(...summaryOf(scene));
        for (const part of [this.metric, this.search, this.details, ...this.strips, current])
            part.render(scene);
        const { slice, metric } = scene;
        if (slice.total || slice.base?.total[0] || current.showsEmpty) this.showMessage();
        else if (!metric.total) this.showMessage(`This profile has no ${metric.name}.`);
        else this.showMessage("No sample matches the selection.",
            button("Clear it", "(x)", clearSelection));
    }

    pickRule() {
        openRulePicker(this.rules, this.scene?.profile.functions ?? []);
    }

    pickThreads() {
        if (this.scene) openThreadPicker(this.threads, this.scene);
    }

    showAbout() {
        if (this.scene) openAbout(this.scene);
    }

    /** @returns {[key: string, meaning: string, act: () => void][]} */
    commands() {
        return [
            ["/", "Search", () => this.search.focus()],
            ["m", "Next metric", () => this.metric.next()],
            ["T", "Choose threads", () => this.pickThreads()],
            ["r", "Focus, ignore or hide by pattern", () => this.pickRule()],
            ["x", "Clear the selection", clearSelection],
            ["v", "Invert the flame graph and the tree",
                () => setInverted(!currentState().inverted)],
            ["n", "Notes and facts", () => this.showAbout()],
            ["d", "Light or dark", this.switchTheme],
            ["?", "This sheet", () => this.showHelp()],
        ];
    }

    showHelp() {
        const general = [
            [`1 – ${this.tabs.length}`, "Choose a view"],
            ["Escape", "End the search, or the zoom"],
            ...this.commands().map(([key, meaning]) => [key, meaning]),
        ];
        const groups = [
            { title: "Everywhere", keys: general },
            { title: "The selected function", keys: this.details.keys },
            ...this.views,
        ];
        const sections = groups.flatMap(({ title, keys }) => (keys?.length
            ? element("section", "", element("h3", "", title),
                definitions(keys.map(([key, meaning]) => [element("kbd", "", key), meaning])))
            : []));
        openSheet("Keys", element("div", "help", ...sections));
    }

    /**
     * @param {KeyboardEvent} event
     * @returns {boolean}  whether the key was taken
     */
    onKey(event) {
        const { key, target } = event;
        if (document.querySelector("dialog[open]") || event.altKey) return false;
        if (event.ctrlKey || event.metaKey) {
            // The browser's own search would see neither the canvas nor the rows out of sight.
            if (key === "f") this.search.focus();
            return key === "f";
        }
        if (target instanceof HTMLInputElement) return false;
        if (target instanceof HTMLButtonElement && (key === "Enter" || key === " ")) return false;
        if (target instanceof HTMLSelectElement && (key.length > 1 || key === " ")) return false;
        hideTooltip();
        if (key === "Escape" && currentState().search) {
            changeState({ search: "" });
            return true;
        }
        if ([this.currentTab(), ...this.strips, this.details].some((part) => part.onKey?.(event)))
            return true;
        const tab = Number(key) - 1;
        const command = this.commands().find(([own]) => own === key);
        const act = this.tabs[tab] ? () => this.openTab(tab) : command?.[2];
        act?.();
        return Boolean(act);
    }
}

function clearSelection() {
    changeState({ threads: [], time: null, focus: [], ignore: [], hide: [] });
}

/** @param {unknown} error */
function errorText(error) {
    return error instanceof Error ? error.message : String(error);
}
