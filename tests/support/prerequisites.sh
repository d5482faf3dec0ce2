# shellcheck shell=bash
# Finds, installs or builds what the tests need. Sourced from the repository's root.

fail() {
  echo "$1" >&2
  exit 2
}

has() { command -v "$1" >/dev/null; }

# provide NEED...: succeeds if all are there afterwards. If not, $missing says what to do.
provide() {
  local need
  for need in "$@"; do "provide_$need" || return 1; done
}

lacks() {
  # shellcheck disable=SC2034 # read by whoever called provide
  missing=$1
  return 1
}

# install_package APT_NAME BREW_ARGUMENTS...
install_package() {
  local as_root=(env DEBIAN_FRONTEND=noninteractive)
  if has apt-get; then
    if ((EUID != 0)); then
      has sudo || return 1
      if [[ -t 0 ]]; then as_root=(sudo "${as_root[@]}"); else as_root=(sudo -n "${as_root[@]}"); fi
    fi
    echo "Installing $1 with apt-get"
    "${as_root[@]}" apt-get update -qq || true
    "${as_root[@]}" apt-get install -qq -y --no-install-recommends "$1" >/dev/null
  elif has brew; then
    brew install "${@:2}"
  else
    return 1
  fi
}

# npm writes node_modules/.package-lock.json last, so it dates a finished install.
install_node_modules() {
  if ! has node || ! node -e 'process.exit(parseInt(process.versions.node) < 20 ? 1 : 0)'; then
    lacks "install Node 20 or later." || return
  fi
  local stamp=$1/node_modules/.package-lock.json
  [[ -f $stamp && ! $1/package-lock.json -nt $stamp ]] && return
  echo "Installing the npm packages of $1"
  (cd "$1" && npm ci --include=dev --no-audit --no-fund --loglevel=error) || fail "npm ci failed in $1."
}

provide_packages() { install_node_modules tests; }
provide_web() { install_node_modules clients/web; }
provide_cargo() { has cargo || lacks "install Rust."; }
provide_git() { git rev-parse HEAD >/dev/null 2>&1 || lacks "it needs git, and a clone of the repository."; }
provide_shellcheck() { has shellcheck || install_package shellcheck shellcheck || lacks "install shellcheck."; }
provide_redis() { has redis-server || install_package redis-server redis || lacks "install Redis, and put redis-server on PATH."; }
provide_openssl() { has openssl || install_package openssl openssl || lacks "install openssl."; }

find_postgres() {
  has initdb && has postgres && return
  local folder newest=
  for folder in /usr/lib/postgresql/*/bin /usr/pgsql-*/bin {/opt/homebrew,/usr/local}/opt/postgresql*/bin; do
    [[ -x $folder/initdb ]] && newest=$folder
  done
  [[ -n $newest ]] && export PATH=$newest:$PATH
}

provide_postgres() {
  find_postgres || { install_package postgresql postgresql@17 && find_postgres; } ||
    lacks "install PostgreSQL, and put its initdb on PATH."
}

find_chromium() {
  local name
  for name in "${CHROMIUM:-chromium}" chromium-browser google-chrome \
    "/Applications/Chromium.app/Contents/MacOS/Chromium" "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"; do
    if has "$name"; then
      CHROMIUM=$(command -v "$name")
      export CHROMIUM
      return
    fi
  done
  return 1
}

provide_chromium() {
  find_chromium || { install_package chromium --cask chromium && find_chromium; } ||
    lacks "install Chromium, or name a Chrome binary in CHROMIUM."
}

given_binary=${PLENUM_BIN:-}

# Asks Cargo again for each suite, because `install` leaves its own build of the last commit in the same place.
provide_binary() {
  if [[ -z $given_binary ]]; then
    provide cargo web || return
    cargo build --locked --profile "${profile:-dev}" || fail "The build failed."
    PLENUM_BIN=$(cargo metadata --no-deps --format-version 1 | node -p 'JSON.parse(fs.readFileSync(0)).target_directory')
    PLENUM_BIN+=/${profile:-debug}/plenum
  fi
  [[ -x $PLENUM_BIN ]] || fail "PLENUM_BIN is $PLENUM_BIN, which is not a program."
  export PLENUM_BIN
}
