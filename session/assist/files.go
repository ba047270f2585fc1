package assist

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"unicode"
)

// CompleteCommand returns the files that could end the shell command text[start:end].
func CompleteCommand(text string, start, end int) Completion {
	word := start
	for i := start; i < end; i++ {
		if text[i] == '\\' {
			i++
		} else if strings.IndexByte(" \t;&|<>(", text[i]) >= 0 {
			word = i + 1
		}
	}
	return completePath(text, word, end, " ;&|<>()$`\\\"'*?[]{}#~")
}

// completeString returns the files that could fill the Go string whose opening quote is at the given offset.
func completeString(text string, quote, end int) Completion {
	if text[quote] == '`' {
		return completePath(text, quote+1, end, "")
	}
	return completePath(text, quote+1, end, `"\`)
}

// completePath returns the files whose paths start with text[start:end]. Each special character in a name gets
// a backslash, so that the name stays a name.
func completePath(text string, start, end int, special string) Completion {
	dir, name := filepath.Split(text[start:end])
	if special != "" {
		dir = regexp.MustCompile(`\\(.)`).ReplaceAllString(dir, "$1")
	}
	var pairs []string
	for _, r := range special {
		pairs = append(pairs, string(r), `\`+string(r))
	}
	escape := strings.NewReplacer(pairs...)
	c := Completion{Start: end - len(name), End: end}
	entries, _ := os.ReadDir(filepath.Clean(dir)) // a folder that cannot be read has no completions
	for _, entry := range entries {
		m := Match{Text: escape.Replace(entry.Name()), Kind: "path"}
		if entry.IsDir() {
			m.Text += "/"
		}
		// A terminal would obey a control character, a line end would start another statement, and a raw string has no escapes.
		unfit := strings.ContainsFunc(m.Text, unicode.IsControl) || special == "" && strings.Contains(m.Text, "`")
		if !unfit && (name != "" || m.Text[0] != '.') {
			c.Offer(text, m)
		}
	}
	return c
}
