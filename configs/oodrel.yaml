# A configuration with every key. docs/configuration.md has the details.
#
# oodrel reads --config, else OODREL_CONFIG, else /etc/oodrel/oodrel.yaml. An unknown key is an
# error. Durations need a unit (30s, 5m, 24h); sizes are written like 50MB or 2GiB. Values that are
# marked "default" may be left out.

state_dir: /var/lib/oodrel            # default; releases, history and logs
check_interval: 30s                   # default; how often the daemon repeats the self-check

# Without `listen`, only the unix socket serves. See docs/access.md.
listen: 127.0.0.1:7878
metrics_listen: 127.0.0.1:7879        # only if wanted: /metrics in plain HTTP, to anybody, with no token
allow_plain_http: false               # default; true lets it reach beyond loopback without tls
tls:
  cert_file: host.crt                 # beside this file; PEM, with its chain
  key_file: host.key
  client_ca_file: clients.crt         # with it, every client needs a certificate as well as a token

# Without tokens, every API call over TCP is refused. Besides these, the daemon takes those that
# `oodrel token create` defines, with the same keys, in oodrel.yaml.tokens/NAME.yaml beside this file.
tokens:
  - name: ci                          # the history shows token:ci
    secret_file: ci.token             # beside this file
    scopes: [read, push, operate]     # also build and approve
  - name: tax                         # a team that may ship its own jars and nothing else
    secret_file: tax.token
    scopes: [push, operate]
    apps: [finance]                   # a limit that is left out does not apply
    layers: [biz]                     # platform, domain, biz
    jars: ["tax*"]                    # patterns for file names
  - name: workbench                   # may compile, test and build one project
    secret_file: workbench.token
    scopes: [build]
    workspaces: [/srv/workspaces/finance]
    budget:                           # stops an agent in a loop; see docs/agents.md
      calls_per_minute: 60
      jobs: 2                         # at one time
      build_time_per_day: 2h

limits:                               # of one request
  upload: 2GiB                        # default
  files: 10000                        # default
  request_time: 15m                   # default; for the request to arrive, not for its work

apps:
  # oodrel starts this one, and restarts it when it dies.
  finance:
    home: /opt/finance                # the JVM's working directory; it must exist
    jar: app.jar                      # default; or a path in home, such as target/app.jar
    lib_dir: lib                      # default; none for a jar that has its libraries in it
    main_class: org.springframework.boot.loader.launch.PropertiesLauncher  # only to start with -cp in place of -jar
    class_path: [conf, app.jar]       # for that -cp; the jar alone by default
    loader_path: [lib/, lib/domain, lib/biz]  # default
    strategy: restart                 # default; or bluegreen, reload or swap; see docs/reload.md
    bake: 0s                          # default; how long health is watched after an activation
    keep: 30                          # default; how many releases pruning leaves
    keep_prepared: 24h                # default; how long a release that was never tried is safe from it
    tracked_files: ["config/**"]      # in home; the self-check warns when one of these changes
    shipped_files: [config/application-prod.yml]  # in home; these travel with the releases
    run:
      port: 8080                      # passed as -Dserver.port
      user: finance                   # required when oodrel runs as root
      java: java                      # default; a name on PATH, or a path
      java_options: [-Xmx512m]        # before -jar
      args: [--spring.profiles.active=prod]
      env_file: finance.env           # in home; NAME=value lines, read at each start
      env: {TZ: Europe/Berlin}        # wins over env_file
      stop_timeout: 90s               # default; from SIGTERM to SIGKILL
      umask: "027"                    # else that of the JVM that was adopted
      class_sharing: false            # default; true starts from an archive of the platform's classes
      runtime: true                   # default; the Java agent that asks Spring; see docs/reload.md
    health:
      type: http                      # default; or tcp
      host: 127.0.0.1                 # default
      port: 8080                      # default is the application's port; set it for a management port
      path: /actuator/health          # without it, wherever the actuator has its own, if it has one
      await_runners: true             # default; false if a runner never returns
      timeout: 60s                    # default; from the start to the first healthy answer
      warmup: ["/finance/tax?amount=1"]  # GET requests for a new JVM; each must succeed
      warmup_rounds: 1                # default
      smoke: [./smoke.sh]             # runs in home after the self-check; a failure rolls back
      smoke_timeout: 60s              # default
    gate:                             # what `prepare` checks in the bytecode; see docs/gate.md
      rules: {biz_size: error}        # each rule can be error, warn or off
      forbidden_terms: [tax, invoice] # words that the platform's own code must not have
      own_packages: [com.acme]        # without it, the first two parts of the main class's package
      biz_size: 1MiB                  # default
      jdk: /usr/lib/jvm/java-17       # without it, that of run.java or of the JVM that runs
    approvals:                        # a change must satisfy each rule for its layer; see docs/approvals.md
      - approvers: [lead, deputy]     # names of tokens, or login names
        layers: [platform, domain]    # without it, all
        needed: 1                     # default
        escalate_after: 1h            # default; silence never approves
        escalate_to: [cto]            # may vote too from then on
    guardrails:                       # for workspaces; the first that covers a change decides, before the defaults
      - {name: build-files, access: read, paths: ["**/pom.xml"]}
      - {name: database, access: read, keys: [spring.datasource]}
      - {name: audit, access: allow-add, layers: [biz], packages: [com.acme.audit]}
      - {name: rounding, access: deny-delete, symbols: ["com.acme.Tax#round"]}
    signatures:                       # minisign public keys, beside this file; a layer without any takes anything
      platform: [keys/platform.pub]
      domain: [keys/platform.pub]
      biz: [keys/tax.pub, keys/expenses.pub]
    log:                              # the JVM's output, one file for each release
      max_size: 50MiB                 # default
      keep: 3                         # default; rotated files
      retain: 720h                    # default; how long a pruned release's log stays

  # This one changes with no gap: business and domain jars in the live JVM, anything else in a second JVM.
  payroll:
    home: /opt/payroll
    strategy: reload
    run: {port: 8082, user: payroll}
    reload:
      otherwise: bluegreen            # or restart
      max_leaked: 30                  # default; class loaders, after which the JVM is replaced
    bluegreen:
      address: 10.0.0.5               # passed as -Dserver.address; without it, the application decides
      drain_timeout: 30s              # default; for requests that the old JVM still has
      standby: 10m                    # the old JVM runs on, so that a rollback is instant
      hold_work: true                 # default; jobs and listeners run in one JVM at a time
      nginx:                          # nginx moves the traffic
        upstream_file: /etc/nginx/conf.d/payroll-upstream.conf
        upstream: payroll             # default is the app's name
        reload: [nginx, -s, reload]   # default
        pid_file: /run/nginx.pid      # default
    canary:                           # for `activate --canary PERCENT`; not with nginx or TLS
      time: 2m                        # default
      min_requests: 50                # default; for each JVM, or the canary is inconclusive
      extra_errors: 1                 # default; percentage points of 5xx answers
      slowdown: 2                     # default; of the 95th percentile
    balancer:                         # takes the host out of a remote balancer, under any strategy
      drain: [./lb.sh, out]
      undrain: [./lb.sh, in]
      timeout: 1m                     # default; for each command

  # Something else starts this one, from its home and with its own command line.
  billing:
    home: /opt/billing
    service:
      start: [systemctl, start, billing]  # a program and its arguments; there is no shell
      stop: [systemctl, stop, billing]
      port: 8081
      user: billing                   # runs the commands, except systemctl, and may read the releases
      pid_file: billing.pid           # in home; without it, the JVM is found by its working directory
      log_file: logs/billing.log      # in home; what `oodrel logs` and a failed activation show
      timeout: 2m                     # default; for each command

# Who hears of what happens; see docs/audit.md.
webhooks:
  - name: chat
    url_file: chat.url                # beside this file; the URL is a secret
    template_file: webhooks/dingtalk.json  # or slack.json; without it, the event as JSON
    events: [activation, rollback, drift, approval]  # default
    apps: [finance]                   # without it, all
    secret_file: chat.secret          # without it, nothing is signed
    signature: dingtalk               # or hmac-sha256, if left out
    timeout: 10s                      # default; for one try
    retry_for: 24h                    # default; then an event is given up

# Many hosts as one; see docs/fleet.md. Without this section, a host needs nothing but oodrel.
fleet:
  nats:
    servers: [tls://nats1:4222, tls://nats2:4222, tls://nats3:4222]
    creds_file: fleet.creds
    ca_file: nats-ca.pem              # without it, the system's
    cert_file: host.pem               # only if the servers ask for one
    key_file: host.key
    allow_plain: false                # default; true allows nats:// beyond loopback
    replicas: 3                       # without it, 3 on a cluster, and else 1
  name: web1                          # without it, the host's name
  labels: {env: prod}                 # for --select
  layers: [domain, biz]               # what the fleet may change here; without it, all
  heartbeat: 10s                      # default
  metrics: false                      # default; true exports figures of the whole fleet

# Builds; see docs/builds.md.
sandbox:
  workspace_roots: [/srv/workspaces]  # without any, nothing may be built
  policy:
    level: write                      # default; read, write or network
    allow_hosts: ["*.example.com"]    # what the level network may reach
  uid: 60999                          # default; what builds run as when oodrel is root
  workers: 2                          # default; projects side by side
  queue: 16                           # default; jobs that may wait
  idle: 10m                           # default; then a worker ends
  heartbeat: 5s                       # default; a worker that misses three is replaced
  debug_time: 1h                      # default; then an unused development instance ends
  cache_time: 720h                    # default; then an unused workspace's cache is removed
  keep_free: 1GiB                     # default; what builds leave free, beside the room of a release
  limits:                             # of one job
    disk: 10GiB                       # default; a workspace with its cache
    time: 15m                         # default
    output: 16MiB                     # default
    memory: 2GiB                      # default
    processes: 1024                   # default; threads count too
  jdk: /usr/lib/jvm/java-17           # without it, JAVA_HOME, else that of javac
  maven: /usr/share/maven             # without it, MAVEN_HOME, else that of mvn
  maven_settings: maven-settings.xml  # for its mirrors and profiles; without it, ~/.m2/settings.xml
  gradle: /opt/gradle                 # without it, one of tools, else GRADLE_HOME, else that of gradle
  tools: [/opt/node]                  # shown read-only, with bin/ on PATH
  skill_dirs: [skills]                # each subdirectory has a SKILL.md or a skill.yaml
