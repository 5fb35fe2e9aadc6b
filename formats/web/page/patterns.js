// Which functions a pattern means. The rules are those of lib/profile/rule_reach.h.

/** @type {Map<string, string>} */
const POSIX_CLASSES = new Map(Object.entries({
    alnum: "0-9A-Za-z", alpha: "A-Za-z", blank: " \\t", cntrl: "\\0-\\x1f\\x7f", digit: "0-9",
    graph: "!-~", lower: "a-z", print: " -~", punct: "!-/:-@\\[-`{-~", space: "\\s", upper: "A-Z",
    xdigit: "0-9A-Fa-f",
}));

/** @param {string} members  of a bracket expression, in which a backslash stands for itself */
function translateBracket(members) {
    return members.replace(/\[:(\w+):\]|[\\\][]/g,
        (token, name) => POSIX_CLASSES.get(name) ?? `\\${token}`);
}

/**
 * @param {string} pattern  a POSIX extended regular expression
 * @param {string} [flags]
 * @returns {RegExp | null}  null if it is not one
 */
function compilePattern(pattern, flags = "") {
    const tokens = /\\.|\[(\^?)(\]?(?:\[:\w+:\]|[^\]])*)\]/g;
    const source = pattern.replace(tokens, (token, negation, members) => {
        if (members !== undefined) return `[${negation}${translateBracket(members)}]`;
        if (token === "\\<") return "\\b(?=\\w)";
        if (token === "\\>") return "\\b(?!\\w)";
        return /[A-Za-z]/.test(token[1]) && !"bBsSwW".includes(token[1]) ? token[1] : token;
    });
    try {
        return new RegExp(source, flags);
    } catch {
        return null;
    }
}

/** @param {string} label */
function exactPattern(label) {
    return `^${label.replace(/[\\^$.|?*+()[\]{}]/g, "\\$&")}$`;
}

/**
 * A pattern as it is shown: the plain name, if exactPattern() made it.
 * @param {string} pattern
 */
function patternText(pattern) {
    const label = pattern.slice(1, -1).replace(/\\(.)/g, "$1");
    return exactPattern(label) === pattern ? label : pattern;
}

/** @param {string} name */
function withoutTemplates(name) {
    let depth = 0;
    let bare = "";
    for (let at = 0; at < name.length; at++) {
        if (name[at] === "<" && at) depth++;
        if (!depth) bare += name[at];
        if (name[at] === ">" && depth) depth--;
    }
    return bare;
}

/**
 * The part of a shortened name that is sure to be in the name without its template arguments.
 * @param {string} text
 */
function unshortened(text) {
    return withoutTemplates(text).replace(/\(….*/, "").replace(/.*…:*/, "");
}

/**
 * @param {ProfileFunction} func
 * @param {string} text  NAME or NAME@MODULE
 */
function hasName({ name, label, module }, text) {
    return [name, label].some(
        (each) => text === each || (module !== "" && text === `${each}@${module}`));
}

/**
 * @param {ProfileFunction[]} functions
 * @param {string} text
 */
function isWholeName(functions, text) {
    return /^\[[A-Za-z /]{3,}\]$/.test(text) ||
        (/[\\^$.|?*+()[\]{}@]/.test(text) && functions.some((func) => hasName(func, text)));
}

/**
 * @param {ProfileFunction[]} functions
 * @param {string} text
 */
function isRule(functions, text) {
    return compilePattern(text) !== null || isWholeName(functions, text);
}

/**
 * @param {ProfileFunction[]} functions
 * @param {string} pattern  as for --focus
 * @returns {Uint8Array}  by function
 */
function matchRule(functions, pattern) {
    if (isWholeName(functions, pattern))
        return Uint8Array.from(functions, (func) => Number(hasName(func, pattern)));
    const expression = compilePattern(pattern);
    /** @param {string} text */
    const fits = (text) => expression?.test(text) ?? false;
    const copied = pattern.includes("…") ? unshortened(pattern) : "";
    /** @param {string} bare */
    const fitsBare = (bare) => fits(bare) || (copied !== "" && bare.includes(copied));
    return Uint8Array.from(functions, ({ name, label }) => Number(
        fits(name) || (label !== name && fits(label)) ||
        (name.includes("<") && fitsBare(withoutTemplates(name)))));
}

/**
 * A search is more lenient: it also takes the text as it is, and ignores case unless there is a
 * capital letter.
 * @param {ProfileFunction[]} functions
 * @param {string} text
 * @returns {Uint8Array}  by function
 */
function matchSearch(functions, text) {
    const flags = /[A-Z]/.test(text) ? "" : "i";
    const literal = new RegExp(exactPattern(text).slice(1, -1), flags);
    const expression = (isWholeName([], text) ? null : compilePattern(text, flags)) ?? literal;
    return Uint8Array.from(functions, ({ name, label }) => Number(
        literal.test(label) || expression.test(label) || expression.test(name) ||
        (name.includes("<") && expression.test(withoutTemplates(name)))));
}
