version: 2
project_name: cordon

builds:
  - main: ./cmd/cordon
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version={{ .Version }}"]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]

archives:
  - files: [LICENSE, NOTICE, README.md, CHANGELOG.md, docs, examples]
    format_overrides:
      - goos: windows
        formats: [zip]

nfpms:
  - formats: [deb]
    maintainer: The Cordon Authors
    homepage: https://github.com/cordon/cordon
    description: Scans what a tool returned for prompt injection before an AI agent reads it.
    license: Apache-2.0
    contents:
      - src: NOTICE
        dst: /usr/share/doc/cordon/copyright

changelog:
  disable: true
