# `make packages` runs nfpm with this, from the root of the repository.
name: oodrel
arch: ${ARCH}
version: ${PACKAGE_VERSION}
version_schema: none
section: admin
maintainer: ${MAINTAINER}
description: |-
  Release and hot-deploy agent for Spring Boot applications
  It releases jars into an application that loads them through loader.path,
  proves that the JVM loaded them, and takes them back when they fail.
umask: 0o022
# The package owns no configuration and no state, so that neither removal nor purge can take them.
contents:
  - {src: "${STAGE}/oodrel", dst: /usr/bin/oodrel, expand: true, file_info: {mode: 0o755}}
  - {src: packaging/systemd/*, dst: /usr/lib/systemd/system/}
  - {src: "${STAGE}/completion/oodrel.bash", dst: /usr/share/bash-completion/completions/oodrel, expand: true}
  - {src: "${STAGE}/completion/oodrel.fish", dst: /usr/share/fish/vendor_completions.d/oodrel.fish, expand: true}
  - {src: "${STAGE}/completion/oodrel.zsh", dst: /usr/share/zsh/vendor-completions/_oodrel, packager: deb, expand: true}
  - {src: "${STAGE}/completion/oodrel.zsh", dst: /usr/share/zsh/site-functions/_oodrel, packager: rpm, expand: true}
  - {src: "${STAGE}/man/*", dst: /usr/share/man/man1/, expand: true}
  - {src: "${STAGE}/share", dst: /usr/share/oodrel, type: tree, expand: true}
  - {src: "${STAGE}/doc", dst: /usr/share/doc/oodrel, type: tree, expand: true}
scripts:
  postinstall: packaging/scripts/after-install
  preremove: packaging/scripts/before-remove
