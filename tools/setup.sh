# shellcheck shell=bash
# What tools/quickstart and tools/test share: Debian's packages, and building. Source it from the top folder.

build_packages=(
    autoconf automake curl g++ gcc make pkgconf python3 tzdata
    libbrotli-dev libcmocka-dev libedit-dev libgnutls28-dev liblz4-dev libnng-dev libpcre2-dev
    libbz2-dev libcurl4-gnutls-dev libexpat1-dev libhttp-parser-dev liblzma-dev libsystemd-dev libyaml-dev
    libre2-dev libsnappy-dev libsqlite3-dev liburing-dev libutf8proc-dev libxxhash-dev libzstd-dev zlib1g-dev
    libgeos-dev libpq-dev librdkafka-dev libvectorscan-dev libxgboost-dev libzookeeper-mt-dev
)

cores=$(nproc)

# Installs what is missing of the build's packages and of those named.
install_packages() {
    local package missing=() as_root=()
    if ! command -v dpkg-query >/dev/null; then
        echo "This is not Debian, so nothing is installed. Stoa needs: ${build_packages[*]} $*" >&2
        return 0
    fi
    for package in "${build_packages[@]}" "$@"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || as_root=(sudo)
    echo "Installing ${missing[*]}"
    "${as_root[@]}" apt-get update -qq &&
        "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${missing[@]}"
}

# Once configure exists, make keeps it up to date.
generate_configure() {
    [[ -f configure && -f Makefile.in ]] || autoreconf --install
}

# configure_folder FOLDER [OPTION...]: keeps a folder that has these options already, and otherwise starts it afresh.
configure_folder() (
    mkdir -p "$1" && cd "$1" || exit
    shift
    local option present
    if [[ -f Makefile ]] && present=$(./config.status --config); then
        for option in "$@"; do
            [[ $present == *"$option"* ]] || present=none
        done
        [[ $present == none ]] || exit 0
    fi
    ../configure --quiet "$@" && make --silent clean >/dev/null
)

# build_folder FOLDER [MAKE ARGUMENT...]
build_folder() {
    make --silent --no-print-directory --jobs "$cores" --directory "$@"
}
