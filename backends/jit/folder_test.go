package jit

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ripple-hpc/ripple/internal/testtool"
)

func TestTrimKeepsWhatWasUsedLast(t *testing.T) {
	dir := t.TempDir()
	file := func(name string, age time.Duration) string {
		path := filepath.Join(dir, name)
		must(t, writeSealed(path, func(draft string) error { return os.WriteFile(draft, nil, 0o600) }))
		must(t, os.Chtimes(path, time.Time{}, time.Now().Add(-age)))
		return path
	}
	for i := range 9 {
		file(fmt.Sprintf("a%d.so", i), time.Duration(i+1)*time.Hour)
	}
	file("b0.so", 99*time.Hour)
	file(draftPrefix+"1", 2*draftLife)
	file(draftPrefix+"2", time.Minute)
	readSealed(filepath.Join(dir, "a8.so"))
	trim(filepath.Join(dir, "a5"), shares*3*4096)
	left, _ := filepath.Glob(filepath.Join(dir, "*"))
	if got := strings.ReplaceAll(strings.Join(left, " "), dir+"/", ""); got != "_draft2 a0.so a1.so a5.so a8.so b0.so" {
		t.Errorf("it left %s", got)
	}
}

func TestCacheThatFailsDuringABuild(t *testing.T) {
	gcc := testtool.Need(t, "gcc")
	for name, mishap := range map[string]string{
		"deleted once":        `[ -e "$0.done" ] || { touch "$0.done"; rm -r "$dir"; }`,
		"deleted every time":  `rm -r "$dir"`,
		"source emptied":      `[ -e "$0.done" ] || { touch "$0.done"; rm "$source"; touch "$source"; }`,
		"full":                `ln -s /dev/full "${object%/*}/room"; exit 1`,
		"code cannot be used": `echo junk >"$object"; exit`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("TMPDIR", t.TempDir())
			root := filepath.Join(t.TempDir(), "my cache")
			must(t, os.Mkdir(root, 0o700))
			script := "#!/bin/sh\nfor word; do case $word in *.c) source=$word;; *.so) object=$word;; esac; done\n" +
				"dir=${source%/*}\ncase $dir in *'my cache'*) " + mishap + ";; esac\nexec '" + gcc + "' \"$@\"\n"
			must(t, os.WriteFile(filepath.Join(root, "cc"), []byte(script), 0o700))
			if got := answer(t, root, "cpu", answerSource); got != 42 {
				t.Errorf("the answer is %d", got)
			}
		})
	}
}
