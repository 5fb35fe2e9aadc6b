// Menus and sheets. Each is a modal dialog, so the browser holds the focus and handles Escape.

/**
 * @param {string} classes
 * @param {{left: number, top: number} | null} place  null for the middle of the window
 * @param {(Node | string)[]} content
 */
function openPopup(classes, place, ...content) {
    const margin = 8;
    const popup = element("dialog", `popup ${classes}`,
        element("div", "popup-content", ...content));
    popup.addEventListener("close", () => popup.remove());
    popup.addEventListener("mousedown", ({ target }) => target === popup && popup.close());
    popup.addEventListener("keydown", (event) => {
        const step = ["ArrowUp", "", "ArrowDown"].indexOf(event.key) - 1;
        const stops = [...popup.querySelectorAll("input, button")];
        const next = stops[stops.findIndex((stop) => stop === event.target) + step];
        if (Math.abs(step) !== 1 || !(next instanceof HTMLElement)) return;
        event.preventDefault();
        next.focus();
    });
    hideTooltip();
    document.body.append(popup);
    popup.showModal();
    if (place) {
        const left = Math.min(place.left, window.innerWidth - popup.offsetWidth - margin);
        const top = Math.min(place.top, window.innerHeight - popup.offsetHeight - margin);
        popup.style.margin = `${Math.max(top, 0)}px 0 0 ${Math.max(left, 0)}px`;
    }
    return popup;
}

/** @param {Element} anchor */
function placeBelow(anchor) {
    const { left, bottom } = anchor.getBoundingClientRect();
    return { left, top: bottom + 4 };
}

/**
 * @param {string} title
 * @param {(Node | string)[]} content
 */
function openSheet(title, ...content) {
    const close = button("×", "Close (Escape)", () => sheet.close(), "quiet");
    const sheet = openPopup("sheet", null, element("h2", "", title, close), ...content);
}

/** @param {[Node | string, string][]} pairs */
function definitions(pairs) {
    return element("dl", "", ...pairs.flatMap(
        ([term, meaning]) => [element("dt", "", term), element("dd", "", meaning)]));
}
