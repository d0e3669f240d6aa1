#!/bin/bash
# Holds one part of a fault, as root on a node of the lab: faults.sh PART ARGUMENT...
# It says "planted", and undoes its work when standard input ends, as it does if its holder dies.
set -euo pipefail
[ -e /run/whole/proc ] || { echo "this is not a node of the lab" >&2; exit 2; }

undo=()
undo_all() {
    set +e
    for ((step = ${#undo[@]} - 1; step >= 0; step--)); do eval "${undo[step]}"; done
}
trap undo_all EXIT
trap 'exit 1' HUP INT TERM PIPE
on_exit() { undo+=("$(printf '%q ' "$@")"); }

end_child() { kill -KILL "$1" && wait "$1" 2> /dev/null; }
in_background() {
    "$@" <&0 > /dev/null 9>&- & # With this standard input, since wirefilter stops at the end of its own.
    on_exit end_child $!
}

shape() { # DEVICE BITS_A_SECOND BURST_BYTES
    tc qdisc add dev "$1" root tbf rate "$2" burst "$3" latency 500ms
    on_exit tc qdisc del dev "$1" root
}

packets() { # DEVICE BYTES
    ip link set "$1" gso_max_size "$2"
    on_exit ip link set "$1" gso_max_size 65536
}

throttle() { # DEVICE BITS_A_SECOND BURST_BYTES PACKET_BYTES
    packets "$1" "$4"
    shape "$1" "$2" "$3"
}

# The port leaves its bridge, and reaches it again through two taps with wirefilter between them.
delay() { # PORT BRIDGE MILLISECONDS
    ip link add "$1-w" type bridge
    on_exit ip link del "$1-w"
    for tap in "$1-a" "$1-b"; do
        ip tuntap add "$tap" mode tap
        on_exit ip link del "$tap"
        ip link set "$tap" txqueuelen 20000 up
        echo "tap://$tap" > "/run/$tap" # wirefilter splits its argument at a colon, so it can't take these.
        on_exit rm "/run/$tap"
    done
    ip link set "$1-a" master "$1-w"
    ip link set "$1-b" master "$2"
    ip link set "$1-w" up
    in_background nice -n -20 wirefilter -v "/run/$1-a:/run/$1-b" -d "$3"
    ip link set "$1" master "$1-w"
    on_exit ip link set "$1" master "$2"
    for _ in {1..100}; do
        [ "$(cat "/sys/class/net/$1-b/carrier")" = 0 ] || return 0
        sleep 0.05
    done
    echo "wirefilter did not start" >&2
    return 1
}

# On receipt, since a sender's own stack would be told of a drop, and would try again at once.
loss() { # DEVICE PARTS_A_MILLION
    nft "add table inet loss; add chain inet loss input { type filter hook input priority 0; };
        add rule inet loss input iifname $1 numgen random mod 1000000 < $2 drop"
    on_exit nft delete table inet loss
}

unplug() { # PORT
    ip link set "$1" down
    on_exit ip link set "$1" up
}

hog() { # PROCESSES_A_CPU
    for cpu in $(python3 -c 'import os; print(*os.sched_getaffinity(0))'); do
        for ((copy = 0; copy < $1; copy++)); do
            # A session each, or a kernel that groups by session would give them one share between them.
            in_background setsid taskset --cpu-list "$cpu" sh -c 'while :; do :; done'
        done
    done
}

share() { # FILE PER_CENT
    echo "$2" > "$1"
    on_exit rm "$1"
}

case $1 in
    shape | packets | throttle | delay) exec 9> /run/fault-link.lock ;;
    *) exec 9> "/run/fault-$1.lock" ;;
esac
flock --wait 1 9 || { echo "another fault of its kind is planted; end that first" >&2; exit 1; }
"$@"
echo planted
read -r _ || true
