#!/bin/sh
# Grows a small garden, and saves it beside itself as garden.txt.
set -eu

row() {
    printf '  %s  %s  %s\n' "$1" "$1" "$1"
    sleep 0.2
}

{
    echo 'A garden under glass'
    echo
    row '  _  '
    row '_(_)_'
    row '(_@_)'
    row ' (_) '
    row ' \|/ '
    row '^^^^^'
} | tee garden.txt

echo
echo 'Saved as garden.txt.'
