// Package docs has no code. Its test runs the examples on the pages.
package docs

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const module = "github.com/goglm/goglm/"

var (
	// A block of Go may be followed at once by a block with what it prints. "..." stands for any text.
	goBlock    = regexp.MustCompile("(?s)```go\n(.*?)```\n(?:```text\n(.*?)```)?")
	command    = regexp.MustCompile(`(?m)^glm (.*?)(?: +#.*)?$`)
	shellBlock = regexp.MustCompile("(?s)```sh\n(.*?)```")
	word       = regexp.MustCompile(`"[^"]*"|'[^']*'|\S+`)
	packages   = []string{
		"context", "fmt", "log", "math", "os", "strings", "encoding/json", "net/http", "net/http/httptest", "gonum.org/v1/gonum/mat",
		module + "datasets", module + "expfam", module + "family", module + "formula", module + "gibbs", module + "glm",
		module + "link", module + "plots", module + "report", module + "table",
		"database/sql", module + "table/parquet", module + "table/sqltable",
	}
)

func run(t *testing.T, dir string, words ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), words[0], words[1:]...)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", strings.Join(words, " "), err, output)
	}
	return string(output)
}

// program has a function for each page, whose blocks run in order and see the names of those before.
func program(pages map[string]string) string {
	var body, imports strings.Builder
	for name, text := range pages {
		blocks := goBlock.FindAllStringSubmatch(text, -1)
		fmt.Fprintf(&body, "if os.Args[1] == %q {\n", name)
		for _, block := range blocks {
			before, _, _ := strings.Cut(text, block[0])
			fmt.Fprintf(&body, "{\n//line %s:%d\n%s", name, 2+strings.Count(before, "\n"), block[1])
		}
		body.WriteString(strings.Repeat("}\n", len(blocks)+1))
	}
	for _, path := range packages {
		if regexp.MustCompile(`\b` + filepath.Base(path) + `\.[A-Z]`).MatchString(body.String()) {
			fmt.Fprintf(&imports, "import %q\n", path)
		}
	}
	imports.WriteString("import _ \"modernc.org/sqlite\"\n")
	return fmt.Sprintf("package main\n%sfunc check(err error) { if err != nil { panic(err) } }\nfunc main() {\n%s}\n", &imports, &body)
}

func TestExamplesOnThePagesRun(t *testing.T) {
	paths, _ := filepath.Glob("*.md")
	pages := map[string]string{}
	for _, path := range append(paths, "../README.md") {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		pages[filepath.Base(path)] = strings.ReplaceAll(string(text), "\r", "")
	}
	// The examples are built by another process, so go test would not know that its result depends on the code.
	if err := filepath.WalkDir("..", func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == ".git" && entry.IsDir() {
			return fs.SkipDir
		}
		return err
	}); err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	source, examples, glm := filepath.Join(dir, "main.go"), filepath.Join(dir, "examples.exe"), filepath.Join(dir, "glm.exe")
	if err := os.WriteFile(source, []byte(program(pages)), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.CopyFS(dir, os.DirFS("../table/parquet/testdata")); err != nil {
		t.Fatal(err)
	}
	run(t, ".", "go", "build", "-o", examples, source)
	run(t, ".", "go", "build", "-o", glm, "../cmd/glm")

	for name, text := range pages {
		t.Run(name, func(t *testing.T) {
			output := run(t, dir, examples, name)
			for _, block := range goBlock.FindAllStringSubmatch(text, -1) {
				for part := range strings.SplitSeq(block[2], "...\n") {
					if !strings.Contains(output, part) {
						t.Errorf("the page shows\n%s\nbut the examples print\n%s", part, output)
					}
				}
			}
			for _, block := range shellBlock.FindAllStringSubmatch(text, -1) {
				for _, line := range command.FindAllStringSubmatch(strings.ReplaceAll(block[1], "\\\n", ""), -1) {
					words := []string{glm}
					for _, w := range word.FindAllString(line[1], -1) {
						words = append(words, strings.Trim(w, `"'`))
					}
					run(t, dir, words...)
				}
			}
		})
	}
}
