version: "2"
linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, gocritic, misspell, nolintlint, unconvert, unparam]
  exclusions:
    rules:
      # Closing what was only read, and printing, have no failure worth handling.
      - linters: [errcheck]
        text: 'Error return value of .(.*\.Close|fmt\.Fp?rint(f|ln)?). is not checked'
  settings:
    depguard:
      rules:
        only-daemon-serves:
          files: ["**/release/**", "**/selfcheck/**", "**/sandbox/**", "**/loader/**", "**/cmd/**"]
          deny:
            - {pkg: github.com/labstack/echo, desc: echo stays inside daemon}
            - {pkg: github.com/prometheus/client_golang, desc: Prometheus stays inside daemon}
        yaml:
          files: ["**/release/**", "**/selfcheck/**", "**/sandbox/**", "**/loader/**", "**/cmd/**", "!**/release/properties/**", "!**/release/migration/**"]
          deny:
            - {pkg: go.yaml.in/yaml, desc: oodrel's own configuration stays inside daemon}
        cmd:
          files: ["**/cmd/**"]
          deny:
            - {pkg: oodrel/release, desc: cmd goes through daemon}
            - {pkg: oodrel/selfcheck, desc: cmd goes through daemon}
            - {pkg: oodrel/sandbox, desc: cmd goes through daemon}
            - {pkg: oodrel/loader, desc: cmd goes through daemon}
        release:
          files: ["**/release/**"]
          deny:
            - {pkg: oodrel/daemon, desc: imports run downwards}
            - {pkg: oodrel/selfcheck, desc: only daemon joins release and selfcheck}
            - {pkg: oodrel/sandbox, desc: only daemon joins release and sandbox}
        selfcheck:
          files: ["**/selfcheck/**"]
          deny:
            - {pkg: oodrel/daemon, desc: imports run downwards}
            - {pkg: oodrel/release, desc: only daemon joins release and selfcheck}
            - {pkg: oodrel/sandbox, desc: only daemon joins selfcheck and sandbox}
        sandbox:
          files: ["**/sandbox/**"]
          deny:
            - {pkg: oodrel/daemon, desc: imports run downwards}
            - {pkg: oodrel/release, desc: only daemon joins release and sandbox}
            - {pkg: oodrel/selfcheck, desc: only daemon joins selfcheck and sandbox}
        loader:
          files: ["**/loader/**"]
          deny:
            - {pkg: oodrel/daemon, desc: loader is the lowest layer}
            - {pkg: oodrel/release, desc: loader is the lowest layer}
            - {pkg: oodrel/selfcheck, desc: loader is the lowest layer}
            - {pkg: oodrel/sandbox, desc: loader is the lowest layer}
        # Within daemon/internal, each group names what it may import. docs/architecture.md has the diagram.
        internal-auth:
          files: ["**/daemon/internal/auth/**", "!$test"]
          list-mode: lax
          deny: &internal [{pkg: oodrel/daemon/internal/, desc: see the diagram in docs/architecture.md}]
        internal-textdiff:
          files: ["**/daemon/internal/textdiff/**", "!$test"]
          list-mode: lax
          deny: *internal
        internal-ops:
          files: ["**/daemon/internal/ops/**", "!$test"]
          list-mode: lax
          deny: *internal
          allow:
            - oodrel/daemon/internal/auth
        internal-jvm:
          files: ["**/daemon/internal/jvm/**", "!$test"]
          list-mode: lax
          deny: *internal
          allow:
            - oodrel/daemon/internal/jvm
        internal-apps:
          files: ["**/daemon/internal/apps/**", "!$test"]
          list-mode: lax
          deny: *internal
          allow:
            - oodrel/daemon/internal/textdiff
            - oodrel/daemon/internal/auth
            - oodrel/daemon/internal/ops
            - oodrel/daemon/internal/jvm
        internal-audit:
          files: ["**/daemon/internal/audit/**", "!$test"]
          list-mode: lax
          deny: *internal
          allow:
            - oodrel/daemon/internal/auth
            - oodrel/daemon/internal/apps
            - oodrel/daemon/internal/audit
        internal-setup:
          files: ["**/daemon/internal/setup/**", "!$test"]
          list-mode: lax
          deny: *internal
          allow:
            - oodrel/daemon/internal/jvm
            - oodrel/daemon/internal/setup
        internal-release-parts:
          files: ["**/daemon/internal/releases/draft/*",
            "**/daemon/internal/releases/phase/*",
            "**/daemon/internal/releases/placement/*",
            "**/daemon/internal/releases/signing/*",
            "**/daemon/internal/releases/upload/*", "!$test"]
          list-mode: lax
          deny: *internal
          allow:
            - oodrel/daemon/internal/auth
            - oodrel/daemon/internal/apps
            - oodrel/daemon/internal/releases/placement
            - oodrel/daemon/internal/releases/signing
        internal-strategy:
          files: ["**/daemon/internal/releases/strategy/*", "!$test"]
          list-mode: lax
          deny: *internal
          allow:
            - oodrel/daemon/internal/apps
            - oodrel/daemon/internal/canary
            - oodrel/daemon/internal/jvm
            - oodrel/daemon/internal/releases/phase
        internal-activation:
          files: ["**/daemon/internal/releases/activation/*", "!$test"]
          list-mode: lax
          deny: *internal
          allow:
            - oodrel/daemon/internal/apps
            - oodrel/daemon/internal/jvm
            - oodrel/daemon/internal/releases/draft
            - oodrel/daemon/internal/releases/phase
            - oodrel/daemon/internal/releases/strategy
        internal-adoption:
          files: ["**/daemon/internal/releases/adoption/*", "!$test"]
          list-mode: lax
          deny: *internal
          allow:
            - oodrel/daemon/internal/apps
            - oodrel/daemon/internal/jvm
            - oodrel/daemon/internal/releases/draft
            - oodrel/daemon/internal/releases/activation
        internal-policy:
          files: ["**/daemon/internal/releases/policy/*", "!$test"]
          list-mode: lax
          deny: *internal
          allow:
            - oodrel/daemon/internal/auth
            - oodrel/daemon/internal/apps
            - oodrel/daemon/internal/releases/draft
            - oodrel/daemon/internal/releases/signing
        internal-approval:
          files: ["**/daemon/internal/releases/approval/*", "!$test"]
          list-mode: lax
          deny: *internal
          allow:
            - oodrel/daemon/internal/auth
            - oodrel/daemon/internal/apps
            - oodrel/daemon/internal/releases/draft
            - oodrel/daemon/internal/releases/policy
        internal-releases:
          files: ["**/daemon/internal/releases/**", "!$test"]
          list-mode: lax
          deny: *internal
          allow:
            - oodrel/daemon/internal/auth
            - oodrel/daemon/internal/ops
            - oodrel/daemon/internal/apps
            - oodrel/daemon/internal/canary
            - oodrel/daemon/internal/jvm
            - oodrel/daemon/internal/audit
            - oodrel/daemon/internal/releases
        internal-monitor:
          files: ["**/daemon/internal/monitor/**", "!$test"]
          list-mode: lax
          deny: *internal
          allow:
            - oodrel/daemon/internal/auth
            - oodrel/daemon/internal/apps
            - oodrel/daemon/internal/jvm
            - oodrel/daemon/internal/audit
            - oodrel/daemon/internal/releases/approval
            - oodrel/daemon/internal/setup/doctor
            - oodrel/daemon/internal/fleet$
        internal-builds:
          files: ["**/daemon/internal/builds/**", "!$test"]
          list-mode: lax
          deny: *internal
          allow:
            - oodrel/daemon/internal/textdiff
            - oodrel/daemon/internal/auth
            - oodrel/daemon/internal/ops
            - oodrel/daemon/internal/apps
            - oodrel/daemon/internal/jvm
            - oodrel/daemon/internal/audit$
            - oodrel/daemon/internal/builds
            - oodrel/daemon/internal/releases/upload
        internal-fleet:
          files: ["**/daemon/internal/fleet/**", "!$test"]
          list-mode: lax
          deny: *internal
          allow:
            - oodrel/daemon/internal/auth
            - oodrel/daemon/internal/apps
            - oodrel/daemon/internal/canary
            - oodrel/daemon/internal/releases/upload
        internal-server:
          files: ["**/daemon/internal/server/**", "!$test"]
          list-mode: lax
          deny: *internal
          allow:
            - oodrel/daemon/internal/auth
            - oodrel/daemon/internal/apps
            - oodrel/daemon/internal/audit
            - oodrel/daemon/internal/monitor
            - oodrel/daemon/internal/releases$
            - oodrel/daemon/internal/releases/signing
            - oodrel/daemon/internal/releases/upload
            - oodrel/daemon/internal/builds
            - oodrel/daemon/internal/fleet
            - oodrel/daemon/internal/server
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
run:
  build-tags: [manual]
  allow-parallel-runners: true
