// Light or dark: as the system is, until the user chooses. A shared URL does not carry the choice.

/**
 * @param {() => void} onChange
 * @returns {() => void}  switches to the other theme
 */
function followTheme(onChange) {
    const system = window.matchMedia("(prefers-color-scheme: dark)");
    const { classList } = document.documentElement;
    classList.toggle("dark", system.matches);
    system.addEventListener("change", () => {
        classList.toggle("dark", system.matches);
        onChange();
    });
    return () => {
        classList.toggle("dark");
        onChange();
    };
}
