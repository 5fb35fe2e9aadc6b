// Builds the page's elements. Strings become text nodes, so a name can never become markup.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} [classes]
 * @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
function element(tag, classes = "", ...children) {
    const made = document.createElement(tag);
    if (classes) made.className = classes;
    made.append(...children);
    return made;
}

/**
 * @param {string} text
 * @param {string} hint
 * @param {() => void} act
 * @param {string} [classes]
 */
function button(text, hint, act, classes = "") {
    const made = element("button", classes, text);
    made.type = "button";
    made.title = hint;
    made.addEventListener("click", act);
    return made;
}

/**
 * @param {string} name  a custom property of the theme, such as "--text"
 */
function themeValue(name) {
    return getComputedStyle(document.documentElement).getPropertyValue(name).trim();
}

/**
 * Gives a canvas one pixel for each of the screen's, and clears it.
 * @param {HTMLCanvasElement} canvas
 * @param {number} width  in CSS pixels, as are the context's coordinates
 * @param {number} height
 */
function prepareCanvas(canvas, width, height) {
    const ratio = window.devicePixelRatio;
    canvas.width = Math.round(width * ratio);
    canvas.height = Math.round(height * ratio);
    canvas.style.width = `${canvas.width / ratio}px`;
    canvas.style.height = `${canvas.height / ratio}px`;
    const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    context.scale(ratio, ratio);
    return context;
}

const tooltip = element("div", "tooltip");

/**
 * Shows the page's one tooltip beside a point of the window, and within the window.
 * @param {{clientX: number, clientY: number}} point
 * @param {(Node | string)[]} content
 */
function showTooltip({ clientX, clientY }, ...content) {
    const gap = 14;
    tooltip.replaceChildren(...content);
    if (!tooltip.isConnected) document.body.append(tooltip);
    const { width, height } = tooltip.getBoundingClientRect();
    const left = Math.min(clientX + gap, window.innerWidth - width - gap);
    const fitsBelow = clientY + gap + height < window.innerHeight;
    const top = fitsBelow ? clientY + gap : clientY - gap - height;
    const place = [left, top].map((length) => `${Math.round(Math.max(length, 0))}px`);
    tooltip.style.translate = place.join(" ");
}

function hideTooltip() {
    tooltip.remove();
}
