#compdef dprof
# Completes dprof in zsh. The candidates come from the program itself.

local program=${${(Q)words[1]}/#\~\//$HOME/} expl
local -a answer candidates
whence -p -- $program >/dev/null || program=dprof
answer=("${(@f)$(printf '%s\0' "${(@Q)words[2,CURRENT-1]}" "$PREFIX" |
    command $program --complete 2>/dev/null)}")

if [[ $answer[1] == command ]]; then
    shift $((answer[2] + 1)) words
    ((CURRENT -= answer[2] + 1))
    _normal
    return
fi

compset -p ${#answer[2]}
case $answer[1] in
files) _files ;;
folders) _files -/ ;;
pids) _pids ;;
users) _users ;;
words)
    candidates=("${(@)answer[3,-1]/$'\t'/:}")
    _describe 'dprof argument' candidates
    ;;
*) return 1 ;;
esac
