// Numbers as the command line writes them; see lib/base/units.c.

/** @type {Record<string, [string, number][] | undefined>} */
const UNIT_SCALES = {
    nanoseconds: [["ns", 1], ["us", 1e3], ["ms", 1e6], ["s", 1e9]],
    bytes: [["B", 1], ["KiB", 2 ** 10], ["MiB", 2 ** 20], ["GiB", 2 ** 30], ["TiB", 2 ** 40]],
};

/**
 * As printf, which rounds an exact half to the even digit, where toFixed rounds it up.
 * @param {number} value
 * @param {number} decimals
 */
function formatFixed(value, decimals) {
    const isHalf = Math.abs(value * 2 ** (decimals + 1)) % 2 === 1;
    const scale = 10 ** decimals;
    return (isHalf ? (2 * Math.round((value * scale) / 2)) / scale : value).toFixed(decimals);
}

/** @param {number} value */
function formatCount(value) {
    return String(Math.round(value)).replace(/\B(?=(\d{3})+$)/g, ",");
}

/**
 * @param {string} unit  "nanoseconds", "bytes" or "count"
 * @param {number} value
 */
function formatValue(unit, value) {
    const scales = UNIT_SCALES[unit];
    if (!scales || !value) return formatCount(value);
    const size = Math.abs(value);
    const [suffix, scale] =
        scales.find(([, each]) => size / each < 999.5) ?? scales[scales.length - 1];
    const scaled = size / scale;
    const decimals = scale === 1 || scaled >= 99.95 ? 0 : scaled >= 9.995 ? 1 : 2;
    return `${value < 0 ? "-" : ""}${formatFixed(scaled, decimals)} ${suffix}`;
}

/**
 * @param {number} part
 * @param {number} whole
 */
function formatPercent(part, whole) {
    const percent = whole ? (100 * part) / whole : 0;
    return percent > 0 && percent < 0.05 ? "<0.1%" : `${formatFixed(percent, 1)}%`;
}

/**
 * @param {string} unit
 * @param {number} before
 * @param {number} after
 */
function formatChange(unit, before, after) {
    return (after > before ? "+" : "") + formatValue(unit, after - before);
}

/**
 * @param {number} before
 * @param {number} after
 */
function formatChangePercent(before, after) {
    if (!before || !after) return after ? "new" : before ? "gone" : "";
    const percent = (100 * (after - before)) / before;
    if (percent >= 999.5) return `${formatFixed(after / before, 0)}x`;
    return `${percent < 0 ? "" : "+"}${formatFixed(percent, Math.abs(percent) < 99.95 ? 1 : 0)}%`;
}

/**
 * @param {number} count
 * @param {string} noun
 */
function formatCounted(count, noun) {
    return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}
