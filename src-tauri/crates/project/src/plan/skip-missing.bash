# A hook or a script would stop at a tool that is not installed, and what it does next would not be seen. With this
# file as BASH_ENV, bash reports the tool as it always does, and goes on as if it had worked.
# shellcheck shell=bash

command_not_found_handle() {
    echo "bash: $1: command not found" >&2
}

# This file has taken the place of the hook that tells each command's line.
# shellcheck source=/dev/null
{ [[ ! -e /run/belljar/hooks/bash.bash ]] || . /run/belljar/hooks/bash.bash; } 2>&-
