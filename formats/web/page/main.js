// Starts the page, once every script has been read.

async function startPage() {
    document.body.replaceChildren(element("div", "message", "Reading the profile…"));
    try {
        const profile = await loadProfile();
        document.title = `${profile.title} – dprof`;
        if (!location.hash) changeState({ inverted: profile.first.inverted }, { replace: true });
        await new Shell(profile).update();
        performance.mark("first-picture");
    } catch (error) {
        document.body.replaceChildren(element("div", "message", errorText(error)));
        reportError(error);
    }
}

document.addEventListener("DOMContentLoaded", startPage);
