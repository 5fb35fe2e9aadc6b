# Folds the output of `perf script -F tid,ip,sym`, in which a sample's frames follow its thread.
/^\t/ {
    sub(/^\t *[0-9a-f]+ /, "")
    stack = stack == "" ? $0 : $0 ";" stack
    next
}
stack != "" {
    samples[stack]++
    stack = ""
}
END {
    for (stack in samples)
        print stack, samples[stack]
}
