// Starts the page, once every script has been read.

async function startPage() {
    const message = element("div", "message", "Reading the profile…");
    document.body.append(message);
    try {
        const profile = await loadProfile();
        document.title = `${profile.title} – dprof`;
        // A bare "#", which location.hash does not tell of, is a state too: that of the defaults.
        if (!location.href.includes("#"))
            changeState({ inverted: profile.first.inverted }, { replace: true });
        const shell = new Shell(profile);
        message.remove();
        await shell.update();
        performance.mark("first-picture");
    } catch (error) {
        message.textContent = errorText(error);
        reportError(error);
    }
}

document.addEventListener("DOMContentLoaded", startPage);
