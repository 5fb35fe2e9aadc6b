# Completes dprof in bash, with bash-completion. The candidates come from the program itself.

_dprof() {
    # shellcheck disable=SC2034 # _init_completion sets them all
    local cur prev words cword
    _init_completion -n =: || return

    local program answer
    program=$(type -P -- "${words[0]/#\~\//$HOME/}") || program=dprof
    mapfile -t answer < <(printf '%s\0' "${words[@]:1:cword-1}" "${cur#[\"\']}" |
        command "$program" --complete 2>/dev/null)

    if [[ ${answer[0]-} == command ]]; then
        # COMP_WORDS is also split at = and :, so it has more words before the command.
        local before offset=0
        printf -v before %s "${words[@]:0:answer[1]+1}"
        while [[ $before ]] && ((offset < COMP_CWORD)); do
            before=${before:${#COMP_WORDS[offset]}}
            offset=$((offset + 1))
        done
        _command_offset "$offset"
        return
    fi

    local word=$cur start=${answer[1]-}
    cur=${word/"$start"/}
    case ${answer[0]-} in
    files) _filedir ;;
    folders) _filedir -d ;;
    pids) _pids ;;
    users) mapfile -t COMPREPLY < <(compgen -u -- "$cur") ;;
    words)
        COMPREPLY=("${answer[@]:2}")
        COMPREPLY=("${COMPREPLY[@]%%$'\t'*}")
        ;;
    esac

    # Readline replaces only what follows the last = or : that is not quoted.
    local breaks=${COMP_WORDBREAKS//[^=:]/} kept='' i
    [[ $breaks && $word =~ ^[^\"\']*[^\\\"\'][$breaks] ]] && kept=${BASH_REMATCH[0]}
    for i in "${!COMPREPLY[@]}"; do
        COMPREPLY[i]=$start${COMPREPLY[i]}
        COMPREPLY[i]=${COMPREPLY[i]#"$kept"}
    done
}

complete -F _dprof dprof
