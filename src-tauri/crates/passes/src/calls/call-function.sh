# shellcheck shell=bash
# Sources a script and calls one of its functions: `bash call-function.sh SCRIPT FUNCTION`.

belljar_script=$1
belljar_function=$2
set --

# A script that is given no arguments may exit, or fail, before it has defined the function.
# shellcheck disable=SC2317,SC2329
exit() { return "${1:-0}"; }
# shellcheck source=/dev/null
. "$belljar_script" || :
unset -f exit

set +eu
"$belljar_function" /tmp/stand-in/notes.txt
