#!/bin/sh
# The system's own comes first, since the compute nodes are the likeliest to have that too.
for python in /usr/bin/python3 /usr/bin/python3.12 /usr/bin/python3.11 /usr/bin/python3.9 python3; do
    "$python" -c 'import sys; assert sys.version_info >= (3, 9); print(sys.executable)' 2> /dev/null && exit
done
echo "There is no Python 3.9 or later here. Set shakedown_python, or on RHEL 8: dnf install python39" >&2
exit 2
