# shellcheck shell=bash
# Sources a script and calls one of its functions: `bash call-function.sh SCRIPT FUNCTION`.

belljar_script=$1
belljar_function=$2
set -- /tmp/stand-in/notes.txt

# The script ends where it would, with its own options. Going on past `cd "$1" || exit` could make an honest one do harm.
belljar_call() {
    [ "$BASHPID" = $$ ] || return 0
    unset -f exit
    trap - EXIT
    "$belljar_function" /tmp/stand-in/notes.txt
}
# shellcheck disable=SC2317,SC2329
exit() {
    belljar_call
    builtin exit "$@"
}
trap belljar_call EXIT
# shellcheck source=/dev/null
. "$belljar_script"
belljar_call
