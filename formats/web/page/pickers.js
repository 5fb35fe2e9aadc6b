// The controls that choose the metric, the threads, the rules and the search.

/** @param {Profile} profile */
function makeMetricPicker({ metrics }) {
    const picker = element("select", "metric",
        ...metrics.map(({ name }) => new Option(name, name)));
    picker.title = "The metric (m)";
    picker.setAttribute("aria-label", "Metric");
    picker.addEventListener("change", () => changeState({ metric: picker.value }));
    return {
        element: picker,
        next: () =>
            changeState({ metric: metrics[(picker.selectedIndex + 1) % metrics.length].name }),
        /** @param {Scene} scene */
        render: ({ metric }) => (picker.value = metric.name),
    };
}

/**
 * The threads that can be chosen, the costliest first. With a base, namesakes are one choice.
 * @param {Scene} scene
 */
function threadChoices({ profile, slice }) {
    /** @type {Map<string | number, {id: number, name: string, place: string, cost: number}>} */
    const choices = new Map();
    profile.threads.forEach(({ name, tid, process, pid, isSelected }, id) => {
        if (!isSelected) return;
        const key = profile.base ? name : id;
        const place = profile.base ? "" : tid === pid ? `${tid}` : `${tid} in ${process} ${pid}`;
        const choice = choices.get(key) ?? { id, name, place, cost: 0 };
        choice.cost += slice.threadTotals[id] ?? 0;
        choices.set(key, choice);
    });
    return [...choices.values()].sort((a, b) => b.cost - a.cost || a.id - b.id);
}

/**
 * @param {Element} anchor
 * @param {Scene} scene
 */
function openThreadPicker(anchor, scene) {
    const mostListed = 200;
    const choices = threadChoices(scene);
    const filter = element("input");
    filter.placeholder = "Find a thread by name or id";
    const list = element("div", "thread-list");
    const found = () => choices.filter(({ name, place }) =>
        `${name} ${place}`.toLowerCase().includes(filter.value.toLowerCase()));

    /**
     * @param {(typeof choices)[0]} choice
     * @param {Set<number>} chosen
     */
    function line({ id, name, place, cost }, chosen) {
        const box = element("input");
        box.type = "checkbox";
        box.checked = chosen.has(id);
        box.addEventListener("change", () => {
            const together = keptThreads(scene.profile.threads, [id]);
            const others = currentState().threads.filter((each) => !together[each]);
            changeState({ threads: box.checked ? [...others, id] : others });
        });
        return element("label", "", box, element("span", "clipped", name),
            element("span", "place clipped muted", place),
            element("span", "value", formatValue(scene.metric.unit, cost)));
    }
    function fill() {
        const more = found().length - mostListed;
        const chosen = new Set(chosenThreads(scene.profile.threads, currentState().threads));
        list.replaceChildren(...found().slice(0, mostListed).map((each) => line(each, chosen)),
            more > 0 ? element("div", "muted", `${formatCount(more)} more; type to find one`) : "");
    }
    /** @param {number[]} threads */
    function choose(threads) {
        changeState({ threads });
        popup.close();
    }
    const chooseFound = () => choose(filter.value ? found().map(({ id }) => id) : []);
    filter.addEventListener("input", fill);
    filter.addEventListener("keydown", (event) => {
        if (event.key !== "Enter" || !found().length) return;
        event.preventDefault();
        chooseFound();
    });
    fill();
    const busy = choices.map(({ id }) => id).filter((id) => !scene.profile.threads[id].isIdle);
    const popup = openPopup("threads", placeBelow(anchor), filter, list, element("div", "popup-row",
        button("All threads", "Choose every thread", () => choose([])),
        busy.length < choices.length
            ? button("Not idle", "Leave out those that only waited", () => choose(busy)) : "",
        button("Those listed", "Choose the threads that were found (Enter)", chooseFound)));
}

/**
 * @param {Element} anchor
 * @param {ProfileFunction[]} functions
 */
function openRulePicker(anchor, functions) {
    const input = element("input");
    input.placeholder = "Regular expression, such as ^std::";
    input.spellcheck = false;
    const problem = element("div", "grown");
    /** @param {RuleKind} kind */
    function add(kind) {
        if (!isRule(functions, input.value)) {
            problem.textContent =
                "That is not a regular expression; put \\ before a literal ( ) [ { * + or ?";
        } else if (input.value) {
            addRule(kind, input.value);
            popup.close();
        }
    }
    input.addEventListener("keydown", (event) => {
        if (event.key !== "Enter") return;
        event.preventDefault();
        add("focus");
    });
    const popup = openPopup("rules", placeBelow(anchor), input, problem,
        ...RULE_KINDS.map(({ kind, title, meaning }) => element("div", "popup-row",
            button(title, "", () => add(kind)), element("span", "muted", meaning))));
}

function makeSearchBox() {
    const input = element("input");
    input.placeholder = "Search functions  /";
    input.spellcheck = false;
    input.setAttribute("aria-label", "Search functions");
    const share = element("output", "matched");
    // A search is one step for Back, however it was typed.
    input.addEventListener("input", () =>
        changeState({ search: input.value }, { replace: Boolean(currentState().search) }));
    input.addEventListener("keydown", ({ key }) => {
        if (key === "Escape") changeState({ search: (input.value = "") });
        if (key === "Escape" || key === "Enter" || key === "ArrowDown") input.blur();
    });
    return {
        element: element("label", "search", input, share),
        focus() {
            input.focus();
            input.select();
        },
        /** @param {Scene} scene */
        render({ slice, matches }) {
            const { search } = currentState();
            if (input.value !== search) input.value = search;
            const cost = matches ? matchedCost(slice, matches) : 0;
            const found = cost ? `${formatPercent(cost, slice.total)} matched` : "no match";
            share.value = matches ? found : "";
            share.title = `${formatValue(slice.metric.unit, cost)} is in stacks that hold a match`;
        },
    };
}
