// Keeps long names readable. Template arguments go first, then parameters, then the outer scopes,
// so that the function's own name is the last to be cut.

/**
 * @param {string} a
 * @param {string} b
 */
function compareTexts(a, b) {
    return a < b ? -1 : a > b ? 1 : 0;
}

// Brackets and "::", apart from those that belong to a word such as operator<<.
const NAME_TOKENS = new RegExp([
    /operator(?:\(\)|<=>|<<=?|>>=?|[<>]=?|->\*?)/, /\(anonymous namespace\)/, /\(\)|->|::|\w+|[^]/,
].map(({ source }) => source).join("|"), "g");

/**
 * Splits a name after each "::" outside brackets.
 * @param {string} name
 * @param {string} closed  the kinds of bracket whose contents become an ellipsis
 * @param {number} [kept]  how many letters of those contents stay, without their namespaces
 */
function splitScopes(name, closed, kept = 0) {
    const scopes = [""];
    let depth = 0;
    let closedAt = 0;
    let contents = "";
    for (const token of name.match(NAME_TOKENS) ?? []) {
        if ((token === ">" || token === ")") && depth && depth-- === closedAt) {
            const brief = kept ? contents.replace(/\w+::/g, "") : contents;
            scopes[scopes.length - 1] += brief.length > kept ? `${brief.slice(0, kept)}…` : brief;
            closedAt = 0;
        }
        if (closedAt) contents += token;
        else scopes[scopes.length - 1] += token;
        if (token === "::" && !depth) scopes.push("");
        if (token !== "<" && token !== "(") continue;
        depth++;
        // A name that starts with a bracket, as Rust's <T as Trait>::f does, has its type there.
        if (closedAt || !closed.includes(token) || scopes[0] === token) continue;
        closedAt = depth;
        contents = "";
    }
    if (closedAt) scopes[scopes.length - 1] += contents;
    return scopes;
}

/** @type {Map<string, string[]>} */
const knownForms = new Map();

/**
 * Ways to write a name, from the whole of it to the shortest.
 * @param {string} name
 */
function formsOf(name) {
    let forms = knownForms.get(name);
    if (!forms) {
        const scopes = splitScopes(name, "<(");
        const tails = scopes.map((_, first) => scopes.slice(first).join(""));
        const bare = tails[tails.length - 1].replace(/<…>|\(…\)/g, "") || name;
        forms = [...new Set([name, splitScopes(name, "<").join(""), ...tails, bare])];
        knownForms.set(name, forms);
    }
    return forms;
}

/** @type {Map<string, number>} */
const textWidths = new Map();

/**
 * The fullest form of a name that fits, or "" if too little of it would.
 * @param {CanvasRenderingContext2D} context  its font is always that of labels
 * @param {string} name
 * @param {number} room
 */
function fitName(context, name, room) {
    const leastLetters = 3;
    /** @param {string} text */
    const widthOf = (text) => {
        const width = textWidths.get(text) ?? context.measureText(text).width;
        textWidths.set(text, width);
        return width;
    };
    const forms = formsOf(name);
    const whole = forms.find((form) => form.length * 2 < room && widthOf(form) <= room);
    if (whole) return whole;
    const last = forms[forms.length - 1];
    for (let size = Math.ceil((last.length * room) / widthOf(last)); size >= leastLetters; size--)
        if (widthOf(`${last.slice(0, size)}…`) <= room) return `${last.slice(0, size)}…`;
    return "";
}

/**
 * A name for a row: its scopes and arguments are quiet, and give way where there is no room.
 * @param {string} name
 */
function nameElement(name) {
    const longestWhole = 60;
    const keptOfArguments = 36; // mostly enough to tell a template's instances apart
    const scopes = splitScopes(name, name.length > longestWhole ? "<" : "", keptOfArguments);
    const last = scopes.pop() ?? "";
    const [own] = last.match(/^(?!operator)[\w~]+(?=[<(])/) ?? [last];
    const made = element("span", "name", element("span", "scope", scopes.join("")),
        element("span", "own-name", own), element("span", "scope", last.slice(own.length)));
    made.title = name;
    return made;
}

/**
 * Where a function is, as "libc.so.6 · malloc.c:3280".
 * @param {ProfileFunction} func
 */
function placeText({ module, file, line }) {
    const source = file && file.slice(file.lastIndexOf("/") + 1) + (line ? `:${line}` : "");
    return [module, source].filter(Boolean).join(" · ");
}
