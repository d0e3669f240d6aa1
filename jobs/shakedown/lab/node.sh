#!/bin/bash
# The first process of a lab node, in new PID, mount, IPC and UTS namespaces whose mounts are private.
# All that the node writes goes to memory, and so goes with it, except in the shared directory.
set -euo pipefail
name=$1 base=$2 config=$3 shared=$4 apptainer=$5 user=$6 uid=$7

[ $$ = 1 ] || { echo "node.sh must be the first process of a PID namespace" >&2; exit 2; }
echo "$name" > /proc/sys/kernel/hostname
echo ready
read -r _ # The supervisor plugs in the networks meanwhile.
exec 3>&1 < /dev/null >&2

scratch=$config/mount
mount -t tmpfs -o mode=755 node "$scratch"
mkdir "$scratch"/{upper,work,root}
root=$scratch/root
mount -t overlay -o "lowerdir=$base,upperdir=$scratch/upper,workdir=$scratch/work" node "$root"
chmod 755 "$root"
cp -r --preserve=mode "$config/etc/." "$root/etc"

# The host's kernel settings are read-only here. Those under net/ belong to the node's own network namespace.
mount -t proc proc "$root/proc"
mount --bind "$root/proc/sys/net" "$root/proc/sys/net"
mount --rbind "$root/proc/sys" "$root/proc/sys"
mount -o remount,bind,ro "$root/proc/sys"
mount --bind -o ro "$root/proc/irq" "$root/proc/irq"
mount -t sysfs -o ro sysfs "$root/sys"
mount -t tmpfs -o mode=755 cgroup "$root/sys/fs/cgroup"

mount -t tmpfs -o mode=755 dev "$root/dev"
mkdir "$root"/dev/{pts,shm,net}
for device in null zero full random urandom tty fuse net/tun; do
    [ ! -e "/dev/$device" ] || cp -a "/dev/$device" "$root/dev/$device"
done
mount -t devpts -o newinstance,ptmxmode=666,mode=620,gid=5 devpts "$root/dev/pts"
ln -s pts/ptmx "$root/dev/ptmx"
ln -s /proc/self/fd "$root/dev/fd"
ln -s fd/0 "$root/dev/stdin"
ln -s fd/1 "$root/dev/stdout"
ln -s fd/2 "$root/dev/stderr"
mount -t tmpfs -o mode=1777 shm "$root/dev/shm"
mount -t tmpfs -o mode=1777 tmp "$root/tmp"
mount -t tmpfs -o mode=755 run "$root/run"
# The kernel lets a user's container mount a /proc only if the node has one with nothing covered.
mkdir -m 700 "$root/run/whole"
mkdir "$root/run/whole/proc"
mount -t proc proc "$root/run/whole/proc"

mkdir -p "$root$shared" "$root$apptainer" "$root/old"
mount --bind -o nosuid,nodev "$shared" "$root$shared"
mount --bind -o ro "$apptainer" "$root$apptainer"

cd "$root"
pivot_root . old
hash -r
umount --lazy /old
rmdir /old
cd /

echo "$name" > /etc/hostname
sed -i 's/^hosts:.*/hosts: files/' /etc/nsswitch.conf
echo "$user:x:$uid:$uid::$shared/home:/bin/bash" >> /etc/passwd
echo "$user:x:$uid:" >> /etc/group
echo "$user:*:1::::::" >> /etc/shadow
ln -s "$apptainer/bin/apptainer" /usr/local/bin/apptainer
ln -s "$shared/python/shakedown" /usr/local/bin/shakedown
mkdir -p /run/{munge,sshd} /var/lib/slurm/{slurmctld,slurmd} /var/log/slurm
chown -R munge: /etc/munge /run/munge
chmod 700 /etc/munge
chown slurm: /var/lib/slurm/slurmctld /var/log/slurm

{
    setpriv --reuid munge --regid munge --init-groups munged
    /usr/sbin/sshd -E /var/log/sshd.log
    if [ "$name" = head ]; then slurmctld; else slurmd; fi || { cat /var/log/slurm/*.log; exit 1; }
} 3>&-
echo started >&3

# Stay, to reap orphans.
exec bash -c 'while :; do sleep 3600 & wait; done'
