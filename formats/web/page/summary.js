// The line that says what is shown: the total, what selects it, and what was lost or not seen.

/**
 * @param {string} kind
 * @param {string} text
 * @param {Partial<State>} removal
 */
function chip(kind, text, removal) {
    const made = element("span", "chip", element("span", "chip-kind", kind),
        element("span", "clipped", formsOf(text).find((form) => form.length <= 48) ?? text),
        button("×", "Remove this", () => changeState(removal), "quiet"));
    made.title = text;
    return made;
}

/** @param {Scene} scene */
function selectionChips({ state, profile, metric }) {
    const chips = RULE_KINDS.flatMap(({ kind }) => state[kind].map((pattern) =>
        chip(kind, patternText(pattern),
            { [kind]: state[kind].filter((each) => each !== pattern) })));
    if (state.threads.length) {
        const lanes = threadLanes(profile, state.threads);
        const name = lastNamed(profile, lanes[0])?.name ?? "unknown";
        const more = lanes.length - 1;
        chips.unshift(chip("thread", more ? `${name} and ${more} more` : name, { threads: [] }));
    }
    if (state.time) {
        const precision = (state.time[1] - state.time[0]) / 100;
        const range = state.time.map((ns) => (showsClock(precision)
            ? formatClock(ns, precision) : formatValue("nanoseconds", ns))).join(" – ");
        const made = chip("time", range, { time: null });
        const isFollowed = followsTime(metric);
        const isOnChart = state.view === "calls" && profile.hasEvents;
        made.classList.toggle("is-unapplied", !isFollowed && !isOnChart);
        const warning = element("span", "chip-warning",
            `${isOnChart ? "Applied to this chart only" : "Not applied"}: in a file, ` +
            `'${metric.name}' covers the whole recording; for a range, use dprof serve`);
        chips.unshift(made, ...(isFollowed ? [] : [warning]));
    }
    return chips;
}

/** @param {Scene} scene */
function totalText({ slice, metric, state }) {
    const hasRange = state.time && followsTime(metric);
    if (!hasRange && !state.threads.length && !RULE_KINDS.some(({ kind }) => state[kind].length))
        return metric.summary;
    const { unit, total } = metric;
    const about = metric.isEstimated ? "about " : "";
    const text = `${metric.name}: ${about}${formatValue(unit, slice.total)}`;
    if (slice.base) return `${text}, was ${formatValue(unit, slice.base.total[0])}`;
    if (hasRange && (metric.isLevel || !metric.hasTimeline && metric.isHeap)) return text;
    return `${text}, ${formatPercent(slice.total, total)} of ${formatValue(unit, total)}`;
}

/** A note without a share may be grave, as that a trace is cut short, so it beats small shares. */
const UNSTATED_PERCENT = 5;

/**
 * Those about a larger share come first.
 * @param {string[]} notes
 */
function rankedNotes(notes) {
    /** @param {string} note */
    function weight(note) {
        const share = /^<?([\d.]+)%/.exec(note) ?? /([\d.]+)%(?: of |\))/.exec(note);
        return share ? Number(share[1]) : UNSTATED_PERCENT;
    }
    return [...notes].sort((a, b) => weight(b) - weight(a));
}

/** @param {Scene} scene */
function notesOf({ state, metric, profile }) {
    const patterns = RULE_KINDS.flatMap(({ kind }) => state[kind]);
    const notes = patterns.filter((each) => !isRule(profile.functions, each)).map(
        (pattern) => `'${pattern}' is not a regular expression, nor a function's whole name`);
    if (state.time && profile.base && metric.hasTimeline)
        notes.push("the range is not applied to the base, which is shown whole");
    return [...notes, ...rankedNotes(metric.notes)];
}

/** @param {NonNullable<Profile["base"]>} base */
function baseText({ path, isNormalized }) {
    return isNormalized ? `${path}, normalized` : path;
}

/** @param {Scene} scene */
function openAbout(scene) {
    const { profile, metric } = scene;
    /** @type {[string, string][]} */
    const facts = [["Shown", metric.summary], ...profile.facts];
    if (profile.base) facts.splice(1, 0, ["Base", baseText(profile.base)]);
    if (profile.selection.length) facts.push(["Selected by", profile.selection.join(" ")]);
    const notes = notesOf(scene).map((note) => element("li", "", note));
    openSheet("About this profile", notes.length ? element("ul", "notes", ...notes) : "",
        definitions(facts));
}

/** @param {Scene} scene */
function summaryOf(scene) {
    const { profile } = scene;
    const fixed = profile.selection.map((option) => element("span", "chip is-fixed", option));
    const notes = notesOf(scene);
    const more = notes.length > 1 ? `${notes.length} notes: ` : "Note: ";
    return [
        element("span", "summary-text clipped", totalText(scene)), ...fixed,
        ...selectionChips(scene),
        notes.length
            ? button(more + notes[0], "Read the notes (n)", () => openAbout(scene), "note clipped")
            : "",
    ];
}
