// Real generated code, named in each of the two ways.
// @needs: node
// @variant: map FLAG=--perf-basic-prof
// @variant: jitdump FLAG=--perf-prof
// @build: true
// @run: node $FLAG --no-turbo-inlining --interpreted-frames-native-stack "$SRC"
// @stack: cpu 40% ^_start;**;*drive*;*spin*
function spin(x) {
    for (let i = 0; i < 100000; i++)
        x = Math.imul(x ^ x >> 7, 40503) + 1 | 0;
    return x;
}

function drive() {
    let x = 1;
    for (let i = 0; i < 3000; i++)
        x = spin(x);
    return x;
}

console.log(drive());
