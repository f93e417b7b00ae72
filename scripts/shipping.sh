# shellcheck shell=bash
# The package, the image and Docker Compose. Sourced by ./steppe, whose ROOT, STAGE and prepare it uses.

IMAGE=steppe:local

# What Steppe and its libraries use, and what an operator needs to look inside: jcmd and the flight recorder.
RUNTIME_MODULES=java.base,java.compiler,java.desktop,java.instrument,java.logging,java.management,java.naming,java.net.http
RUNTIME_MODULES+=,java.security.jgss,java.security.sasl,java.sql,java.xml,jdk.charsets,jdk.httpserver,jdk.jcmd,jdk.jfr
RUNTIME_MODULES+=,jdk.management,jdk.naming.dns,jdk.net,jdk.security.auth,jdk.unsupported,jdk.zipfs

# lay_out DIR: the files of a package. Start-up caches fit one JVM only, so they are not among them.
lay_out() {
  prepare never
  rm -rf "$1"
  mkdir -p "$1"/{bin,lib,deploy}
  cp -p "$STAGE"/lib/*.jar "$ROOT/scripts/jvm.sh" "$1/lib/"
  cp -p "$ROOT/deploy/package/steppe" "$1/bin/"
  cp -Rp "$ROOT"/{deploy/systemd,examples,docs,LICENSE,README.md,CONTRIBUTING.md,SECURITY.md} "$1/"
  cp -Rp "$ROOT"/deploy/{systemd,cluster,dns,alerts.yml,dashboard.json} "$1/deploy/"
  chmod -R a+rX,go-w "$1"
}

# make_tarballs [--plain]: prints the path of the plain one, and names the other on the standard error.
make_tarballs() {
  [[ $# == 0 || $* == --plain ]] || die "dist takes only --plain"
  local dist=$ROOT/target/dist jar name
  lay_out "$dist/unnamed"
  jar=$(echo "$dist"/unnamed/lib/shared-model-*.jar)
  name=steppe-$(basename "${jar##*/shared-model-}" .jar)
  rm -rf "${dist:?}/$name"
  mv "$dist/unnamed" "$dist/$name"
  pack "$dist/$name"
  (($#)) || make_self_contained "$dist/$name-$(temurin_platform | tr / -)"
  echo "$dist/$name.tar.gz"
}

# make_self_contained DIR: a package with a trimmed copy of this machine's Java, and start-up caches for that.
make_self_contained() {
  lay_out "$1"
  say "adding a Java runtime and its start-up caches"
  "$JAVA_HOME/bin/jlink" --add-modules "$RUNTIME_MODULES" --no-header-files --no-man-pages \
    --output "$1/runtime" >&2 || die "jlink failed; use a JDK that can link a runtime, such as Temurin, or pass --plain"
  "$1/bin/steppe" warm-up || die "could not make the start-up caches"
  chmod -R a+rX,go-w "$1"
  pack "$1"
  say "made $1.tar.gz, which needs no Java"
}

pack() { # DIR
  # Unpacked by root, the files would otherwise belong to whoever has the builder's uid on that machine.
  local as_root=(--uid 0 --gid 0)
  [[ $(tar --version) != *GNU* ]] || as_root=(--owner 0 --group 0)
  COPYFILE_DISABLE=1 tar "${as_root[@]}" --numeric-owner -C "${1%/*}" -czf "$1.tar.gz" "${1##*/}"
}

require_docker() {
  have docker || die "needs Docker; install it, with its Compose plugin, and run this again"
  docker info >/dev/null 2>&1 || die "cannot reach the Docker engine; start it, or set DOCKER_HOST"
}

# build_image [TAG]
build_image() {
  require_docker
  local context=$ROOT/target/image jar
  lay_out "$context"
  # Steppe's own jars change with every build and the libraries seldom, so they get layers of their own.
  mv "$context/lib" "$context/libraries"
  mkdir "$context/lib"
  for jar in "$context"/libraries/*; do
    if [[ $jar == *.path.jar || $jar == *.sh ]] || is_own_jar "${jar##*/}"; then mv "$jar" "$context/lib/"; fi
  done
  cp -p "$ROOT"/deploy/image/{Dockerfile,healthy} "$context/"
  docker build --quiet --tag "${1:-$IMAGE}" "$context" >/dev/null
  say "built the image ${1:-$IMAGE}"
}

is_own_jar() {
  local pom module
  for pom in "$ROOT"/*/pom.xml; do
    module=${pom%/pom.xml}
    if [[ $1 == "${module##*/}"-[0-9]* ]]; then return 0; fi
  done
  return 1
}

random_hex() { od -An -N"$1" -tx1 /dev/urandom | tr -d ' \n'; }

print_secrets() {
  local name
  for name in CLUSTER_SECRET JOIN_TOKEN REDIS_PASSWORD; do echo "STEPPE_$name=$(random_hex 32)"; done
}

random_uuid() { echo "$(random_hex 4)-$(random_hex 2)-$(random_hex 2)-$(random_hex 2)-$(random_hex 6)"; }

# bootstrap ADDRESS TOKEN: makes TOKEN the first management token, unless the cluster already has one.
bootstrap() {
  local reply
  reply=$(curl -sS --noproxy '*' --max-time 30 --data-binary @- "$1/v1/acl/bootstrap" <<<"{\"BootstrapSecret\": \"$2\"}")
  [[ $reply == *"$2"* || $reply == *"already done"* ]] || die "could not make the first token: $reply"
}

# compose_up [ARGS OF docker compose up...]
compose_up() {
  have curl || die "needs curl; install it and run this again"
  build_image "$IMAGE"
  cd "$ROOT" || exit
  if [[ ! -f .env ]]; then
    (umask 077 && { print_secrets && echo "STEPPE_TOKEN=$(random_uuid)"; } >.env)
    say "wrote new secrets to .env; keep it with your backups"
  fi
  docker compose up --detach --wait --wait-timeout 300 "$@" >&2
  local address token
  address=http://$(docker compose port gateway 4646)
  token=$(sed -n 's/^STEPPE_TOKEN=//p' .env)
  bootstrap "$address" "$token"
  cat <<EOF
Steppe is up. To talk to it, with ./steppe or with nomad:

  export NOMAD_ADDR=$address
  export NOMAD_TOKEN=$token
  ./steppe job run examples/hello.nomad.hcl

\`docker compose down\` stops it and keeps its state.
EOF
}
