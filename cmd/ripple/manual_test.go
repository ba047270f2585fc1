package main

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/ripple-hpc/ripple/internal/testtool"
)

// The manual's go blocks are the cells of one script, and its text blocks are what that prints.
func TestLanguageManual(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	page, err := os.ReadFile(filepath.Join(testtool.Root(t), "docs", "language.md"))
	h.check(err)
	blocks := map[string]string{}
	for _, block := range regexp.MustCompile("(?ms)^```(go|text)\n(.*?)^```$").FindAllStringSubmatch(string(page), -1) {
		if block[1] == "go" {
			blocks["go"] += "// %%\n"
		}
		blocks[block[1]] += block[2]
	}
	if blocks["text"] == "" {
		t.Fatal("the manual shows no output")
	}
	h.write("manual.rpl", blocks["go"])
	h.ripple("run", "manual.rpl").want(0, "^"+regexp.QuoteMeta(blocks["text"])+"$", ``)
}
