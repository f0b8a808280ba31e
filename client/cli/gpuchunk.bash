# shellcheck shell=bash
# Completion for gpuchunk. Commands, options and their values all come from --help.

_gpuchunk_offer() {
    mapfile -t COMPREPLY < <(compgen -W "$1" -- "$2")
}

# The names under the overview's headings that match $2.
_gpuchunk_commands() {
    "$1" --help 2>/dev/null | sed -nE "/^($2):/,/^\$/ s/^  ([a-z]+)  .*/\1/p"
}

# The words in an option's help, such as "a, b or c (a)" or "what it is: a|b|c".
_gpuchunk_choices() {
    sed -E 's/.*  //; s/.*: //; s/( or a |[;(]).*//; s/ or |[,|]/ /g' <<<"$1"
}

_gpuchunk() {
    local program=${1/#\~/$HOME} current=$2 previous=$3 command=("${COMP_WORDS[1]}") help line
    COMPREPLY=()
    if ((COMP_CWORD == 1)); then
        _gpuchunk_offer "$(_gpuchunk_commands "$program" 'Methods|Other commands') --help --version" "$current"
        return
    fi
    if [[ ${command[0]} == plan || ${command[0]} == bench ]]; then
        if ((COMP_CWORD == 2)) && [[ $current != -* ]]; then
            _gpuchunk_offer "$(_gpuchunk_commands "$program" Methods) $("$program" --help |
                sed -nE "s/^  ${command[0]} ([a-z]+)  .*/\1/p")" "$current"
            return
        fi
        [[ ${COMP_WORDS[2]} == -* ]] || command+=("${COMP_WORDS[2]}")
    fi

    # Bash splits --name=value into three words.
    [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}
    [[ $current == = ]] && current=
    help=$("$program" "${command[@]}" --help 2>/dev/null | grep -e '^  --')
    line=$(grep -Fe "  $previous " <<<"$help")
    if [[ $previous == --* && $line =~ ^\ \ --[a-z-]+\ ([A-Z]+) ]]; then
        case ${BASH_REMATCH[1]} in
        FILE) return ;;
        WORD | FORMAT | TYPE | NAME | DEVICE) _gpuchunk_offer "$(_gpuchunk_choices "$line")" "$current" ;;
        esac
        compopt +o default 2>/dev/null
    elif [[ $current == -* ]]; then
        _gpuchunk_offer "$(cut -d ' ' -f 3 <<<"$help")" "$current"
    fi
    return 0
}

complete -o default -F _gpuchunk gpuchunk
