#!/bin/sh
# To be sourced. `box_of COUNT` sets `short`, `middle` and `long` to the sides of a box of that many, near to a cube.

# Sets `side` to the largest divisor of $1 that is at most its root of order $2, which is 2 or 3.
shortest_side() {
    side=1 next=2
    while [ $((next * next * ($2 == 3 ? next : 1))) -le "$1" ]; do
        [ $(($1 % next)) -ne 0 ] || side=$next
        next=$((next + 1))
    done
}

# shellcheck disable=SC2034
box_of() {
    shortest_side "$1" 3
    short=$side
    shortest_side $(($1 / short)) 2
    middle=$side
    long=$(($1 / short / middle))
}

# require_counts USAGE COUNT WORD...: ends the script, unless the words are so many whole numbers from 1.
require_counts() {
    usage=$1 left=$2
    shift 2
    for word; do
        case $word in '' | *[!0-9]* | 0*) left=-1 ;; *) left=$((left - 1)) ;; esac
    done
    [ "$left" -eq 0 ] || { echo "${0##*/}: give $usage, as whole numbers from 1" >&2 && exit 2; }
}
