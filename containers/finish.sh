#!/bin/sh
# The last step of an image's build, inside it: label it with what it really holds, and make it lean.
family=$1
prefix=/opt/shakedown

label() {
    echo "org.shakedown.$1 $2" >> "${APPTAINER_LABELS:-$SINGULARITY_LABELS}"
}

# Name, version and licence file of every package.
if command -v dpkg-query > /dev/null; then
    dpkg-query --show --showformat='${Package}\t${Version}\t/usr/share/doc/${Package}/copyright\n'
else
    rpm --query --all --queryformat='%{NAME}\t%{VERSION}\t%{LICENSE}\n' | sort
fi > "$prefix/packages.tsv"

version_of() {
    awk -v name="^($1)\$" '$1 ~ name { sub(/^[0-9]+:/, "", $2); sub(/[^0-9.].*/, "", $2); print $2; exit }' \
        "$prefix/packages.tsv" | grep . || echo none
}

if [ "$family" = openmpi ]; then
    label mpi_version "$(version_of 'openmpi-bin|openmpi')"
else
    label mpi_version "$(version_of 'libmpich12|mpich')"
fi
label ucx_version "$(version_of 'libucx0|ucx')"
label pmix_version "$(version_of 'libpmix2.*|pmix')"
label glibc "$(getconf GNU_LIBC_VERSION | cut -d' ' -f2)"
label programs "$(find "$prefix/bin" -mindepth 1 -printf '%f\n' | sort | paste -s -d,)"

# Debian turns UCX and libfabric off here. Left so, InfiniBand would go unused.
[ ! -f /etc/openmpi/openmpi-mca-params.conf ] || : > /etc/openmpi/openmpi-mca-params.conf

# For native runs: the libraries that the programs need, beyond glibc and those that come with the host's MPI.
needs() {
    ldd "$@" 2> /dev/null | awk '$2 == "=>" && $3 ~ /^\// { print $3 }' | sort -u
}
mpi=$(needs "$prefix/bin/pingpong" | grep -E '/libmpi(ch)?\.so')
label abi "$(basename "$mpi")"
mkdir "$prefix/native"
needs "$mpi" > "$prefix/native/.host"
needs "$prefix"/bin/* | grep -vxFf "$prefix/native/.host" | grep -vE '/lib(mpi|open-|mvec|[cm]\.so)' |
    xargs -r cp -L -t "$prefix/native"
rm "$prefix/native/.host"
label glibc_needed "$(grep -ahoE 'GLIBC_2\.[0-9]+' "$prefix"/bin/* "$prefix"/lib/* "$prefix"/native/* |
    cut -d_ -f2 | sort -V | tail -n 1)"

rm -rf /var/lib/apt/lists/* /var/cache/apt/* /var/cache/dnf
