#!/bin/bash
# Makes system.raw and grub.img in OUT, from a Debian root, the programs in /opt, files/ and OUT/etc.
# It runs in PID and mount namespaces of its own, on a layer in memory, so its sources stay as they are.
set -euo pipefail
base=$1 programs=$2 files=$3 out=$4 user=$5 uid=$6 admin=$7
[ $$ = 1 ] || { echo "disk.sh must be the first process of a PID namespace" >&2; exit 2; }

scratch=$out/mount
root=$scratch/root
mkdir "$scratch"
mount -t tmpfs -o mode=755 disk "$scratch"
mkdir "$scratch"/{upper,work,root}
mount -t overlay -o "lowerdir=$programs:$base,upperdir=$scratch/upper,workdir=$scratch/work" disk "$root"
cp -r --no-preserve=mode "$files/." "$root"
cp -r --preserve=mode "$out/etc/." "$root/etc"
: > "$root/dev/null"
inside() { env -i PATH=/usr/sbin:/usr/bin "$(command -v chroot)" "$root" "$@"; }

chmod 755 "$root" "$root"/usr/local/sbin/*
ln -s /opt/apptainer/bin/apptainer "$root/usr/local/bin/apptainer"
inside /opt/python3.9/bin/python3 -m compileall -q -x 'test|lib2to3|site-packages' /opt/python3.9/lib/python3.9
mkdir "$root/opt/lab"
cc -Wall -Wextra -Werror -O2 -shared -fPIC -o "$root/opt/lab/libnap.so" "$(dirname "$0")/nap.c"
echo "bind path = /opt/lab" >> "$root/opt/apptainer/etc/apptainer/apptainer.conf"

inside useradd --no-create-home --shell /bin/bash --password '*' --uid "$uid" "$user"
inside useradd --no-create-home --shell /bin/bash --password '*' --uid $((uid + 1)) "$admin"
echo "$admin ALL = (ALL) NOPASSWD: ALL" > "$root/etc/sudoers.d/lab"
echo "LAB_USER=$user LAB_ADMIN=$admin" > "$root/etc/default/lab"
chmod 440 "$root/etc/sudoers.d/lab"
chmod 600 "$root/etc/slurm/slurmdbd.conf"
inside chown munge: /etc/munge/munge.key
inside chown slurm: /etc/slurm/slurmdbd.conf
sed -i 's/^hosts:.*/hosts: files/' "$root/etc/nsswitch.conf"
sed -i 's/^\[nfsd\]/&\nvers3=n/' "$root/etc/nfs.conf" # It would need rpcbind.
rm -f "$root"/etc/{hostname,machine-id} "$root/var/lib/dbus/machine-id"
: > "$root/etc/machine-id" # Each boot makes up its own.

# One disk serves all, and a service's condition says whose it is.
only_on() {
    for unit in "${@:2}"; do
        mkdir -p "$root/etc/systemd/system/$unit.d"
        printf '[Unit]\nAfter=lab-network.service\nConditionHost=%s\n' "$1" > "$root/etc/systemd/system/$unit.d/host.conf"
    done
}
only_on head {mariadb,slurmdbd,slurmctld,nfs-server,nfs-mountd,nfs-idmapd,nfsdcld}.service proc-fs-nfsd.mount
only_on '!head' {slurmd,irqbalance,tuned}.service
inside systemctl enable lab-network.service lab-home.service lab-accounts.service
inside systemctl disable prometheus.service prometheus-node-exporter.service # They would take Shakedown's ports.
inside systemctl mask {rpcbind,rpc-statd,rpc-statd-notify,nfs-blkmap,rdma-ndd,iwpmd,systemd-logind}.service \
    rpcbind.socket getty.target timers.target rdma-hw.target
# These take a third of a boot, to load drivers that the lab has no use for.
inside systemctl mask systemd-{udev-trigger,binfmt,journal-flush,pstore}.service modprobe@.service \
    sys-kernel-{debug,tracing,config}.mount
mkdir -p "$root/etc/systemd/system.conf.d"
printf '[Manager]\nDefaultTimeoutStartSec=10min\nDefaultTimeoutStopSec=2min\n' > "$root/etc/systemd/system.conf.d/lab.conf"

# QEMU starts GRUB, which reads the disk's own grub.cfg. So update-grub in a guest changes its next boot.
kernel=$(ls "$root/lib/modules")
inside mktirfs -o "/boot/initrd.img-$kernel" -m no -M no --include-modules=virtio_pci,virtio_blk,crc32c_generic,ext4 "$kernel"
mkdir -p "$root/boot/grub"
cp -r "$root/usr/lib/grub/i386-pc" "$root/boot/grub"
inside grub-mkimage -O i386-pc -p '(hd0)/boot/grub' biosdisk ext2 normal linux test search > "$out/grub.img"
arguments=$(sed -n 's/^GRUB_CMDLINE_LINUX="\(.*\)"/\1/p' "$root/etc/default/grub")
printf '%s\n' "linux /boot/vmlinuz-$kernel root=/dev/vda ro $arguments" "initrd /boot/initrd.img-$kernel" boot \
    > "$root/boot/grub/grub.cfg"

rm "$root/dev/null"
mke2fs -q -t ext4 -O ^metadata_csum -E lazy_itable_init=0 -d "$root" "$out/system.raw" 8G
