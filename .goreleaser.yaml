# "goreleaser release --snapshot --clean" builds every archive in dist/ and publishes nothing.
version: 2
project_name: glm

before:
  hooks:
    - sh -c 'mkdir -p completions && for shell in bash zsh fish powershell; do CGO_ENABLED=0 go run -trimpath ./cmd/glm completion $shell >completions/glm.$shell || exit; done'

builds:
  - main: ./cmd/glm
    binary: glm
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version=v{{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files:
      - LICENSE
      - README.md
      - CHANGELOG.md
      - docs/*.md
      - completions/glm.bash
      - completions/glm.fish
      # The shells look for these names.
      - { src: completions/glm.zsh, dst: completions/_glm }
      - { src: completions/glm.powershell, dst: completions/glm.ps1 }

checksum:
  name_template: checksums.txt

# CHANGELOG.md is the record, not the list of commits.
changelog:
  disable: true

release:
  github: { owner: goglm, name: goglm }
  draft: true
