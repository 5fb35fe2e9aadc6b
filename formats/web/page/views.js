// What the shell asks of a view, and the list of them. No script's top level may use another's
// constants, so that the scripts can be joined in any order.

/**
 * @typedef {object} Scene  all that a view draws from
 * @property {State} state  change it with changeState()
 * @property {Profile} profile  of the whole recording
 * @property {ProfileMetric} metric  the chosen one, among the profile's
 * @property {Slice} slice  what the state selects; the same object until the selection changes
 * @property {Uint8Array | null} matches  by function: whether the search finds it
 */

/**
 * @typedef {object} View
 * @property {string} id  for the URL
 * @property {string} title
 * @property {HTMLElement} element  a tab's fills the window; a strip's has its own height
 * @property {boolean} [isStrip]  shown above whichever tab is open
 * @property {boolean} [showsEmpty]  it has something to show when the slice has no cost
 * @property {(scene: Scene) => void} render  called while it is shown, after each change of the
 *     state, of the theme or of its size
 * @property {(event: KeyboardEvent) => boolean} [onKey]  whether it took the key
 * @property {[string, string][]} [keys]  each with its meaning, for the help sheet
 */

/**
 * In the order of their tabs. A maker returns null if the profile has nothing for its view.
 * @returns {((profile: Profile) => View | null)[]}
 */
function viewMakers() {
    return [
        makeFlameView,
        makeTableView,
        makeTreeView,
        makeCallersView,
        makeCodeView,
        makeCallsView,
        makeTimelineView,
    ];
}
