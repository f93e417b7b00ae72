#!/usr/bin/env bash
# build.sh CLASS_PATH DIRECTORY: builds DIRECTORY/shell-driver.jar against the jars of driver-api, shared-model and JSpecify.
set -euo pipefail
source=$(dirname "$(readlink -f "$0")")/src
tools=${JAVA_HOME:+$JAVA_HOME/bin/}
classes=$(mktemp -d)
trap 'rm -rf "$classes"' EXIT

"${tools}javac" --release 25 -proc:none -cp "${1:?a class path}" -d "$classes" "$source"/example/shell/*.java
mkdir -p "${2:?a directory}"
"${tools}jar" --create --file "$2/shell-driver.jar" -C "$classes" . -C "$source" META-INF
