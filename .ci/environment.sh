# The set-up that example_project/run, tests/run and .ci/run share. They set $root, then source this file.

fail() {
    echo "$*" >&2
    exit 1
}

# Prints the first Python that is new enough and can make a virtual environment. $PYTHON names one.
find_python() {
    for candidate in ${PYTHON:+"$PYTHON"} python3 python3.15 python; do
        if "$candidate" -c 'import ensurepip, sys, venv; sys.exit(sys.version_info < (3, 15))' 2>/dev/null; then
            echo "$candidate"
            return 0
        fi
    done
    return 1
}

# set_up FOLDER [EXTRAS [PIN]]: installs this checkout, editable, in a virtual environment, and sets $python.
set_up() {
    python=$1/bin/python
    # The stamp is written last, so an interrupted set-up starts over. So does a moved or changed project.
    stamp="$root${3:-} $(cat "$root/setup.cfg" "$root/pyproject.toml" | cksum)"
    if [ "$(cat "$1/stamp" 2>/dev/null)" = "$stamp" ] && "$python" -c '' 2>/dev/null; then
        return 0
    fi
    base=$(find_python) || fail "This needs Python 3.15 or newer with its venv module," \
        "and found none on PATH. Install one, or name it with PYTHON=/path/to/python."
    echo "Setting up ${1#"$root"/} with $("$base" --version). The next run skips this." >&2
    rm -f "$1/stamp"
    "$base" -m venv --clear "$1" || fail "Could not make a virtual environment in $1."
    (cd "$root" && "$python" -m pip install -qq --disable-pip-version-check --editable ".${2:-}" ${3:+"$3"}) ||
        fail "pip could not install the project, for the reason above. Run this again to retry."
    echo "$stamp" >"$1/stamp"
}
