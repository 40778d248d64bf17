# Installation and packages. The Makefile includes this.

PREFIX ?= /usr/local
DIST ?= dist
ARCHS ?= amd64 arm64
FORMATS ?= deb rpm
CLIENTS ?= darwin_amd64 darwin_arm64 windows_amd64
MAINTAINER ?= The oodrel maintainers
NFPM ?= $(or $(shell command -v nfpm),go run github.com/goreleaser/nfpm/v2/cmd/nfpm@v2.48.0)

# dpkg and rpm sort 1.2.0~rc1 before 1.2.0, and 1.2.0+3.gabc1234 after it.
PACKAGE_VERSION = $(shell echo '$(VERSION)' | sed -E 's/^v//; s/-(alpha|beta|rc)/~\1/; s/-/+/; s/-/./g')
ROOT = $(DESTDIR)$(PREFIX)
# stage and archive name what is made for one system, such as linux_amd64.
archive = oodrel_$(PACKAGE_VERSION)_$(1)
stage = $(DIST)/.stage/$(call archive,$(1))
TAR = tar --owner=0 --group=0 --numeric-owner --sort=name -C '$(DIST)/.stage' -czf

# copy_tree copies with modes that do not depend on the umask of a clone.
copy_tree = for file in $$(find $(1) -type f); do install -D -m 644 $$file "$(2)/$$file" || exit; done
install_share = $(call copy_tree,configs,$(1)) && install -D -m 644 packaging/apparmor/oodrel "$(1)/apparmor/oodrel"
install_doc = $(call copy_tree,README.md CHANGELOG.md CONTRIBUTING.md SECURITY.md docs,$(1)) && \
	install -D -m 644 $(CONSOLE)/editor/bundle/LICENSES.txt "$(1)/editor-licenses.txt"

# generate writes completion/ and man/ into a directory. The pages bear the last commit's date, so that a build can be repeated.
SOURCE_DATE_EPOCH ?= $(shell git log -1 --format=%ct 2>/dev/null || echo 0)
GENERATOR = GOOS= GOARCH= TZ=UTC SOURCE_DATE_EPOCH=$(SOURCE_DATE_EPOCH) go run -tags manual ./cmd/oodrel
generate = umask 022 && mkdir -p '$(1)/completion' '$(1)/man' && $(GENERATOR) manual '$(1)/man' && \
	for shell in bash zsh fish; do $(GENERATOR) completion $$shell > '$(1)/completion/oodrel.'$$shell || exit; done

.PHONY: install uninstall dist packages need-version

# `make build` generates them too, so that `sudo make install` needs no Go.
build: bin/generated
bin/generated: go.mod $(wildcard cmd/oodrel/*.go) | need-go
	rm -rf $@ $@.new
	$(call generate,$@.new)
	mv $@.new $@

install: bin/oodrel bin/generated ## into $(DESTDIR)$(PREFIX); it starts nothing
	install -D -m 755 bin/oodrel '$(ROOT)/bin/oodrel'
	install -D -m 644 -t '$(ROOT)/lib/systemd/system' packaging/systemd/*
	sed -i 's|/usr/bin/oodrel|$(PREFIX)/bin/oodrel|; s|/usr/share/doc/|$(PREFIX)/share/doc/|' '$(ROOT)'/lib/systemd/system/oodrel.service '$(ROOT)'/lib/systemd/system/oodrel-recovered.target
	install -D -m 644 bin/generated/completion/oodrel.bash '$(ROOT)/share/bash-completion/completions/oodrel'
	install -D -m 644 bin/generated/completion/oodrel.zsh '$(ROOT)/share/zsh/site-functions/_oodrel'
	install -D -m 644 bin/generated/completion/oodrel.fish '$(ROOT)/share/fish/vendor_completions.d/oodrel.fish'
	install -D -m 644 -t '$(ROOT)/share/man/man1' bin/generated/man/*
	@$(call install_share,$(ROOT)/share/oodrel)
	@$(call install_doc,$(ROOT)/share/doc/oodrel)

uninstall: ## what install put there; never the configuration or the state
	rm -f '$(ROOT)/bin/oodrel' '$(ROOT)/lib/systemd/system/oodrel.service' '$(ROOT)/lib/systemd/system/oodrel-recovered.target'
	rm -f '$(ROOT)/share/bash-completion/completions/oodrel' '$(ROOT)/share/zsh/site-functions/_oodrel' '$(ROOT)/share/fish/vendor_completions.d/oodrel.fish'
	rm -f '$(ROOT)/share/man/man1/oodrel.1' '$(ROOT)'/share/man/man1/oodrel-*.1
	rm -rf '$(ROOT)/share/oodrel' '$(ROOT)/share/doc/oodrel'

dist: need-go need-version ## packages, tarballs, clients and checksums, in dist/
	@command -v zip >/dev/null || { echo "zip is missing: the Windows client needs it" >&2; exit 1; }
	rm -rf '$(DIST)'/oodrel[-_]* '$(DIST)/SHA256SUMS' '$(DIST)/.stage'
	$(MAKE) packages $(ARCHS:%=archive-linux_%) $(CLIENTS:%=archive-%)
	rm -rf '$(DIST)/.stage'
	cd '$(DIST)' && sha256sum oodrel[-_]* > SHA256SUMS

packages: $(ARCHS:%=package-%) ## only the FORMATS of each of ARCHS

stage-%: need-go need-version runtime editor
	rm -rf '$(call stage,$*)' && install -d '$(call stage,$*)'
	GOOS=$(word 1,$(subst _, ,$*)) GOARCH=$(word 2,$(subst _, ,$*)) $(GO_BUILD) -o '$(call stage,$*)/' ./cmd/oodrel
	chmod 755 '$(call stage,$*)'/oodrel*
	@$(call install_doc,$(call stage,$*)/doc)
	@$(if $(filter linux_%,$*),$(call install_share,$(call stage,$*)/share))
	@$(if $(filter linux_%,$*),$(call generate,$(call stage,$*)) && gzip -9n '$(call stage,$*)'/man/*)

# As a bare pattern, this would also claim to make package-lock.json.
$(ARCHS:%=package-%): package-%: stage-linux_%
	for format in $(FORMATS); do \
		ARCH=$* PACKAGE_VERSION='$(PACKAGE_VERSION)' STAGE='$(call stage,linux_$*)' MAINTAINER='$(MAINTAINER)' \
		$(NFPM) package --config packaging/nfpm.yaml --packager $$format --target '$(DIST)/' || exit; \
	done

archive-windows_%: stage-windows_%
	cd '$(DIST)/.stage' && zip -qr '../$(call archive,windows_$*).zip' '$(call archive,windows_$*)'

archive-%: stage-%
	$(TAR) '$(DIST)/$(call archive,$*).tar.gz' '$(call archive,$*)'

need-version:
	@echo '$(PACKAGE_VERSION)' | grep -Eqx '[0-9][A-Za-z0-9.+~]*' || { echo "$(VERSION) is no version for a package: run make with VERSION=1.2.3" >&2; exit 1; }
