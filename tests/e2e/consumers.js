// Runs another tool's own reader on a file, and prints what it found as JSON.
//
//   node consumers.js speedscope|stackvis FILE        with the packages on NODE_PATH
"use strict";
const fs = require("fs");
const path = require("path");
const vm = require("vm");

const [tool, file] = process.argv.slice(2);

// The package holds only the whole page's script, so that is run up to where it would draw.
function speedscopeImporter() {
    const folder = path.join(process.env.NODE_PATH, "speedscope/dist/release");
    const name = fs.readdirSync(folder).find((each) => /^speedscope-.*\.js$/.test(each));
    const script = fs.readFileSync(path.join(folder, name), "utf8");
    const [, importer] = /function ([\w$]+)\(t,e\)\{return\(await [\w$]+\)\.importProfileGroupFromText/
        .exec(script);
    const anything = new Proxy(function () {}, {
        get: (_, key) => (key === Symbol.toPrimitive ? () => "" : anything),
        apply: () => anything,
    });
    const page = {
        console: {log() {}, warn: console.error, error: console.error},
        window: anything, self: anything, document: anything, navigator: anything,
        matchMedia: anything,
        localStorage: {getItem: () => null}, URL, TextDecoder, TextEncoder, setTimeout,
    };
    const start = script.slice(0, script.lastIndexOf("console.log(`speedscope v"));
    return vm.runInNewContext(`${start};return ${importer}})()`, page);
}

// Each stretch is [stack, weight], in the order of speedscope's own time line.
function stretchesOf(profile) {
    const stretches = [];
    const open = [];
    let last = 0;
    const pass = (at) => {
        if (open.length && at > last)
            stretches.push([[...open], at - last]);
        last = at;
    };
    profile.forEachCall(
        (node, at) => { pass(at); open.push(node.frame.name); },
        (_, at) => { pass(at); open.pop(); });
    return stretches;
}

async function speedscope() {
    const group = await speedscopeImporter()(path.basename(file), fs.readFileSync(file, "utf8"));
    return group.profiles.map((profile) => ({
        name: profile.getName(), unit: profile.getWeightUnit(), stretches: stretchesOf(profile),
    }));
}

function stackvis() {
    const Reader = require("stackvis/lib/input-perf").reader;
    const stacks = [];
    const reader = new Reader(fs.createReadStream(file), {warn: console.error});
    reader.on("stack", (stack) => stacks.push(stack));
    return new Promise((resolve) => reader.on("end", () => resolve(stacks)));
}

({speedscope, stackvis})[tool]().then(
    (found) => console.log(JSON.stringify(found)),
    (error) => console.error(String(error)));
