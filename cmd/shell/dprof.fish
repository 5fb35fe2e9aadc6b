# Completes dprof in fish. The candidates come from the program itself.

function __dprof_complete
    set -l words (commandline -opc)
    set -l word (commandline -ct)
    set -l program (string replace -r '^~/' "$HOME/" -- $words[1])
    command -q -- $program; or set program dprof
    set -e words[1]
    set -l bare (string replace -r '^["\']' '' -- "$word")
    set -l answer (printf '%s\0' $words "$bare" | command $program --complete 2>/dev/null)

    if test "$answer[1]" = command
        set -e words[1..$answer[2]]
        complete -C (string join ' ' -- (string escape -- $words) "$word")
        return
    end

    set -l start "$answer[2]"
    set -l rest "$word"
    test -n "$start"; and set rest (string replace -- "$start" '' "$word")
    set -l candidates
    switch "$answer[1]"
        case files
            # A command that has no completions gets file names.
            set candidates (complete -C "__dprof_no_command $rest")
        case folders
            set candidates (__fish_complete_directories "$rest")
        case pids
            set candidates (__fish_complete_pids)
        case users
            set candidates (__fish_complete_users)
        case words
            set candidates $answer[3..]
    end
    string join \n -- "$start"$candidates
end

complete -c dprof -f -a '(__dprof_complete)'
