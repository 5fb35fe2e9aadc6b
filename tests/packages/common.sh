# shellcheck shell=sh
# What build-deb and build-dist share. make gives them BUILD, CC and VERSION.

umask 022
export LC_ALL=C

# Files bear the time of the last commit, so that a second build gives the same bytes.
: "${SOURCE_DATE_EPOCH:=$(git log -1 --format=%ct 2>/dev/null || date +%s)}"
export SOURCE_DATE_EPOCH

# Takes settings for make. The caller has built everything, with flags that are not known here.
make_install() {
    MAKEFLAGS='' make -s -o "$BUILD/dprof" install VERSION="$VERSION" "$@"
}

# The paths of the libraries that dprof loads on first use, which it names in its constants.
optional_libraries() {
    readelf -p .rodata "$BUILD/dprof" | sed -n 's/^.*\]  \(lib[a-z]*\.so\.[0-9]*\)$/\1/p' |
        sort -u | while read -r name; do $CC -print-file-name="$name"; done
}

# dpkg knows each file under either /lib or /usr/lib.
package_of() {
    file=$(realpath "$1")
    owner=$(dpkg-query -S "$file" 2>/dev/null || dpkg-query -S "${file#/usr}") || return
    echo "${owner%%: *}"
}
