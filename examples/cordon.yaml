# cordon --config examples/cordon.yaml scan --tool web_fetch examples/article-injected.html
# The keys are the flags of `cordon --help`. See docs/configuration.md.
on-flag: block
max-bytes: 16MiB
timeout: 2m

rule:
  canary: 'CANARY-[0-9a-f]{8}'
exempt-path:
  - $.rows[*].template

tools:
  web_*:
    on-flag: redact
    strip-hidden: true
  read_skill:
    as: instructions

scan:
  exclude: [.git, node_modules]
