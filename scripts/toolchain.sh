# shellcheck shell=bash
# Finds or installs the programs that Steppe is built and tested with. Sourced by ./steppe and ./mvnw.

JAVA_NEEDED=25
TOOLS=${XDG_CACHE_HOME:-${HOME:-/tmp}/.cache}/steppe

say() { echo "steppe: $*" >&2; }
die() { say "$*"; exit 1; }
have() { command -v "$1" >/dev/null; }

# locked FILE COMMAND...: runs COMMAND while no other process holds FILE. The lock ends with its holder, however it ends.
locked() {
  mkdir -p "${1%/*}"
  {
    if have flock; then flock 9; else perl -e 'open(my $f, ">&=9") or die; flock($f, 2) or die'; fi
    "${@:2}"
  } 9>"$1"
}

apt_install() {
  have apt-get || return 1
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
  if ((EUID != 0)); then
    have sudo && sudo -n true 2>/dev/null || return 1
    apt=(sudo -n "${apt[@]}")
  fi
  say "installing $* with apt-get"
  "${apt[@]}" update >&2 || true # one unreachable source must not stop the others
  "${apt[@]}" install -y --no-install-recommends "$@" >&2
}

brew_install() {
  have brew || return 1
  say "installing $* with Homebrew"
  brew install "$@" >&2
}

# conda_install FOLDER PACKAGE: needs no root, and touches nothing outside $TOOLS.
conda_install() {
  local conda
  for conda in micromamba mamba conda; do
    have "$conda" || continue
    say "installing $2 from conda-forge into $TOOLS/$1"
    "$conda" create -q -y -p "$TOOLS/$1" --override-channels -c conda-forge "$2" >&2
    return
  done
  return 1
}

is_jdk() {
  [[ -x $1/bin/javac && -r $1/release && $(<"$1/release") =~ JAVA_VERSION=\"([0-9]+) ]] &&
    ((BASH_REMATCH[1] >= JAVA_NEEDED))
}

find_jdk() {
  local home on_path
  on_path=$(readlink -f "$(command -v javac)" 2>/dev/null) || true
  for home in "${JAVA_HOME:-}" "${on_path%/bin/javac}" \
    /usr/lib/jvm/*"$JAVA_NEEDED"* "$TOOLS/jdk/lib/jvm" "${HOME:-}"/.sdkman/candidates/java/* \
    /Library/Java/JavaVirtualMachines/*/Contents/Home \
    {/opt/homebrew,/usr/local}/opt/openjdk*/libexec/openjdk.jdk/Contents/Home /usr/lib/jvm/*; do
    if is_jdk "$home"; then
      export JAVA_HOME=$home
      return
    fi
  done
  return 1
}

install_jdk() {
  find_jdk && return # another launch installed it while this one waited
  conda_install jdk "openjdk=$JAVA_NEEDED" || apt_install "openjdk-$JAVA_NEEDED-jdk-headless" ||
    brew_install "openjdk@$JAVA_NEEDED" || true
}

require_jdk() {
  find_jdk && return
  locked "$TOOLS/install.lock" install_jdk
  find_jdk || die "needs a JDK $JAVA_NEEDED and could not install one. Install Temurin $JAVA_NEEDED" \
    "(https://adoptium.net) or the package openjdk-$JAVA_NEEDED-jdk-headless, set JAVA_HOME to it, and run this again."
}

require_redis() {
  PATH=$PATH:$TOOLS/redis/bin
  have redis-server || apt_install redis-server || brew_install redis || conda_install redis redis-server ||
    die "the tests need Redis and could not install it. Install the package redis-server, and run this again."
}
