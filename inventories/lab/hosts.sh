#!/bin/sh
# The lab's nodes, which `shakedown lab up` lists as it starts them.
cat /run/shakedown-lab/config/inventory.json 2> /dev/null || {
    echo "The lab is not up, or you are not root. Start it with: shakedown lab up" >&2
    exit 1
}
