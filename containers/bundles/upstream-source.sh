#!/bin/sh
# upstream-source.sh PACKAGE [PATTERN...]: unpack the upstream archive of one of the distribution's source
# packages, or the files that match, into ./upstream.
#
# Base images list no source archives, so this asks those of the binary packages, in a configuration of its
# own. apt checks signatures and hashes as usual.
set -eu
package=${1:?name a source package, as in: upstream-source.sh hpcc}
shift
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir -p "$scratch/sources" "$scratch/lists/partial" upstream

for file in /etc/apt/sources.list /etc/apt/sources.list.d/*.list /etc/apt/sources.list.d/*.sources; do
    [ ! -f "$file" ] ||
        sed -e '/^deb-src/d' -e 's/^deb\([[:space:]]\)/deb-src\1/' -e 's/^Types:.*/Types: deb-src/' "$file" \
            > "$scratch/sources/$(basename "$file")"
done

apt_for_sources() {
    apt-get --quiet -o Dir::Etc::SourceList=/dev/null -o "Dir::Etc::SourceParts=$scratch/sources" \
        -o "Dir::State::Lists=$scratch/lists" -o "Dir::Cache=$scratch" -o "APT::Sandbox::User=$(id -un)" "$@"
}

apt_for_sources update || true # One of the archives may have no sources.
(cd "$scratch" && apt_for_sources source --download-only --tar-only --only-source "$package") || {
    echo "can't download the source package $package; use an apt mirror that carries sources" >&2
    exit 1
}
tar --extract --file "$scratch/$package"_*.orig.tar.?z --directory upstream --strip-components=1 \
    --no-same-owner --wildcards "$@"
