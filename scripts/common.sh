# shellcheck shell=bash
# Shared by the scripts, which run in the repository's root.
export PATH="$PWD/.venv/bin:$PATH"

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

need_debian() {
    local package missing=()
    for package in "$@"; do
        [[ $(dpkg-query -W -f '${db:Status-Status} ' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
    done
    ((${#missing[@]} > 0)) || return 0
    echo "Installing ${missing[*]}"
    as_root apt-get update -qq
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# unpack_debian FOLDER PACKAGE... is for packages that would conflict, or change the machine, if they were installed.
unpack_debian() {
    local folder=$1 package
    [[ ! -f $folder/unpacked ]] || return 0
    mkdir -p "$folder"
    as_root apt-get update -qq
    (cd "$folder" && apt-get download -qq -oAPT::Sandbox::User="$(id -un)" "${@:2}")
    for package in "$folder"/*.deb; do dpkg -x "$package" "$folder"; done
    touch "$folder/unpacked"
}

need_python() {
    [[ -x .venv/bin/pip ]] || python3 -m venv .venv
    .venv/bin/pip install --quiet --disable-pip-version-check "$@"
}
