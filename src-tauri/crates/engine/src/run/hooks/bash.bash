{ declare -A __belljar=([last]=$_ [options]=$-); set +av; } 2>&- # `bash -v` prints this line, and no other.
# bash reads this as BASH_ENV. A DEBUG trap exports the line of each command, and tells Belljar of the commands whose
# acts start no program, by opening a path that doesn't exist. The trap goes for good where the script would notice it.

# With standard error closed, `bash -x` shows nothing of this.
{
    # Arrays are never exported. A key that begins with a slash is a file as bash names it, and has the file's path.
    # `folder` is where the last `source` command ran.
    __belljar+=([folder]=$PWD [commands]=0 [texts]=0 [told]="")
    # The commands that need nothing but their line, each with the rest of BELLJAR_AT.
    declare -A __belljar_plain=()

    # This runs before every command, and bash copies a function's body to run it, so it is kept small. The count bounds
    # what a script that computes is slowed by.
    __belljar_step() {
        BELLJAR_AT=${BASH_LINENO[0]}${__belljar_plain[/${BASH_SOURCE[1]-}$BASH_COMMAND]-}
        [[ $((++__belljar[commands])) -lt 10000 && $BELLJAR_AT == *:* ]] || __belljar_meet || ((1))
    }

    __belljar_leave() {
        builtin trap - DEBUG
        builtin set +T
        builtin unset -v BELLJAR_AT "${!__belljar@}"
        builtin unset -f __belljar_{step,leave,meet,locate,look,would_notice,eval,text,tell}
    }

    # Handles a command that is not known to be plain.
    __belljar_meet() {
        local __file=/${BASH_SOURCE[2]-}
        builtin set -T
        # Two files that are sourced from different folders can have one name.
        [[ ${FUNCNAME[2]-}$((${#FUNCNAME[@]} - 1)) != "source${__belljar[sourcing]-}" ]] ||
            __belljar[sourcing]="" __belljar[$__file]=""
        [[ ${__belljar[$__file]-} ]] || __belljar_locate "${__file#/}"
        if [[ ${__belljar[$__file]} == - ]]; then
            builtin unset BELLJAR_AT
            __belljar_plain=()
        else
            builtin export BELLJAR_AT="${BASH_LINENO[1]}:${__belljar[$__file]}"
        fi
        if ((__belljar[commands] >= 10000)); then
            __belljar_leave
            return 0
        fi
        case "$BASH_COMMAND " in
            "(("*) ;;
            *[\<\>]* | *\$-* | *SHELLOPTS* | *BASH_XTRACEFD* | ". "* | "source "* | "eval "* | "trap "* | "set "* | \
                "shopt "* | "env "* | "/usr/bin/env "* | "printenv "* | "export "* | "declare "* | "typeset "* | \
                "compgen "* | "builtin "* | "command "*)
                __belljar_look 2>&- || return 0
                ;;
        esac
        [[ ! ${BELLJAR_AT-} ]] || __belljar_plain[$__file$BASH_COMMAND]=:${__belljar[$__file]}
    }

    # Finds the absolute path of the file that bash calls $1, or "-" if it is none of the program's.
    __belljar_locate() {
        [[ ! ${__belljar[/$1]-} ]] || return 0
        local __path="" __rest=$1/
        [[ $1 == /* ]] || __rest=${__belljar[folder]}/$__rest
        while [[ $__rest ]]; do
            case ${__rest%%/*} in
                "" | .) ;;
                ..) __path=${__path%/*} ;;
                *) __path+=/${__rest%%/*} ;;
            esac
            __rest=${__rest#*/}
        done
        [[ -f $__path && $__path != /run/belljar/* && $__path != /dev/* && $__path != /proc/* ]] || __path=-
        __belljar[/$1]=$__path
    }

    # Does what the command calls for, and succeeds if it calls for nothing.
    __belljar_look() {
        local __text=${BASH_COMMAND#builtin } __words __rest __status=1
        __text=${__text#command }
        # The command without its redirections.
        __words=${__text%%[<>]*}
        __words=${__words% [2&]}
        __words=${__words% }
        case $__words in
            env | /usr/bin/env | "env -0" | printenv | "printenv -0" | set | export | "export -p" | declare | \
                "declare -"[px] | "declare -"[px][px] | "typeset -"[px])
                __belljar_tell env "*"
                # Two listings would differ by their lines.
                builtin unset BELLJAR_AT
                __belljar_plain=()
                ;;
            ". "* | "source "* | . | source)
                __belljar[folder]=$PWD __belljar[sourcing]=$((${#FUNCNAME[@]} - 1)) __belljar_plain=()
                __belljar_tell command "$BASH_COMMAND"
                ;;
            "eval "*) __belljar_eval "${__text#eval }" ;;
            # With standard error closed, `set -x` shows nothing of the trap.
            "set "*[x\$]* | "shopt "*[x\$]*) builtin trap '{ __belljar_step "$_"; } 2>&-' DEBUG ;;
            # A command that looks at the options runs without functrace, and the next one turns it on again.
            *\$-* | "set "[-+]o | "shopt -"*o*)
                builtin set +T
                builtin unset BELLJAR_AT
                __belljar_plain=()
                ;;
            *) __status=0 ;;
        esac
        __rest=${__text//">&"[0-9-]}
        if [[ ${__rest//"> /dev/null"} == *[\<\>]* ]]; then
            __belljar_tell command "$BASH_COMMAND"
            __status=1
        fi
        __belljar_would_notice || return "$__status"
        __belljar_leave
        return 1
    }

    # Whether the command lists the hook's names, lists or replaces the trap, depends on functrace being off, or has the
    # trap's text printed.
    __belljar_would_notice() {
        [[ $__words != @(set|@(declare|typeset)*( -+([!\ x]))|compgen*\ -*([a-z])[Acev]*) ]] || return 0
        case $__text in
            *SHELLOPTS* | *BASH_XTRACEFD*) ;;
            trap*) [[ $__words == trap?( -p) || ${__text^^} == TRAP*\ @(DEBUG|RETURN)?( *) || $__text == "trap "*\ ?(\")\$+([!\ ]) ]] ;;
            "set -- "*) ((0)) ;;
            "set "* | "shopt "*) [[ "$__text " == *\ @([-+]*([a-zA-Z])[Tv]*([a-zA-Z])|functrace|verbose|extdebug)\ * ]] ;;
            *) ((0)) ;;
        esac
    }

    # Tells of an `eval`, with its text if that is one variable's value. Anything else would have to be expanded twice.
    __belljar_eval() {
        local __name=${1//[\"\{\}]} __line=eval${BELLJAR_AT-}
        __belljar[$__line]+=.
        ((${#__belljar[$__line]} <= 8 && ++__belljar[texts] <= 64)) || return 0
        if [[ $__name == \$[a-zA-Z_]* && ${__name#?} != *[!a-zA-Z0-9_]* && $__name != '$'*RANDOM ]]; then
            __name=${__name#?}
            __belljar_text "${!__name-}"
        fi
        __belljar_tell eval "${__belljar[texts]}"
    }

    # Sends the first 16 KiB of $1 in base64url, without padding.
    __belljar_text() {
        [[ $1 != *[![:ascii:]]* ]] || local LC_ALL=C
        local __letters=ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_
        local __rest=${1:0:16384} __part __piece __bits __at
        while [[ $__rest ]]; do
            __part=${__rest:0:186} __rest=${__rest:186} __piece=""
            for ((__at = 0; __at < ${#__part}; __at += 3)); do
                builtin printf -v __bits 0x%02x%02x%02x "'${__part:__at:1}" "'${__part:__at+1:1}" "'${__part:__at+2:1}"
                __piece+=${__letters:__bits>>18:1}${__letters:__bits>>12&63:1}
                __piece+=${__letters:__bits>>6&63:1}${__letters:__bits&63:1}
            done
            builtin true <"/run/belljar/tell/text/${__belljar[texts]}/${__piece:0:(${#__part} * 4 + 2) / 3}"
        done
    }

    # Tells of an act of kind $1 on $2, with the innermost frames that have a file.
    __belljar_tell() {
        local __part=${2:0:200} __message __at __frames=0
        __part=${__part//"%"/%25}
        __message=/run/belljar/tell/at/$1/${__part//\//%2F}
        for ((__at = 4; __at < ${#BASH_SOURCE[@]} && __frames < 8; __at++)); do
            __belljar_locate "${BASH_SOURCE[__at]}"
            __part=${__belljar[/${BASH_SOURCE[__at]}]//"%"/%25}
            __part=/${BASH_LINENO[__at - 1]}:${__part//\//%2F}
            [[ $__part == *:- ]] || ((${#__message} + ${#__part} > 3000)) || __message+=$__part __frames=$((__frames + 1))
        done
        [[ $BASHPID$__message == "${__belljar[told]}" ]] || builtin true <"$__message"
        __belljar[told]=$BASHPID$__message
    }

    # The BASH_ENV that the profile gives. bash would not look for it on PATH.
    if [[ ${BELLJAR_BASH_ENV-} && ${BASH_ENV-} == "${BASH_SOURCE[0]}" && -e ${BELLJAR_BASH_ENV@P} ]]; then
        __belljar[own]=${BELLJAR_BASH_ENV@P}
        [[ ${__belljar[own]} == /* ]] || __belljar[own]=./${__belljar[own]}
    fi
    unset BELLJAR_AT
    [[ ${__belljar[options]} != *a* ]] || set -a
    [[ ${__belljar[options]} != *v* ]] || set -v
    if [[ ${__belljar[options]} != *[Tv]* && ${SHELLOPTS@a} != *x* && ! ${BASH_XTRACEFD-} ]]; then
        # Otherwise bash would put the trap back as one of these returns.
        declare -ft __belljar_step __belljar_meet __belljar_look __belljar_leave
        true </run/belljar/tell/at/start/bash || true
        set -T
        # The argument keeps `$_` as it is.
        if [[ ${__belljar[options]} == *x* ]]; then
            trap '{ __belljar_step "$_"; } 2>&-' DEBUG
        else
            trap '__belljar_step "$_"' DEBUG
        fi
    fi
    : "${__belljar[last]}"
} 2>&-; for __belljar_own in ${__belljar[own]+"${__belljar[own]}"}; do builtin . "$__belljar_own"; done
