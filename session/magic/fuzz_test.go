package magic

import (
	"strings"
	"testing"
)

func FuzzSplit(f *testing.F) {
	for _, seed := range []string{
		"x := 1\n%ranks 2 // two\n  !ls\n?Plot\nx", "%%time\nfor {\n}\n\n", "s := `\n%who\n`\n/*\n!a */", "a %\nb", "Plot?", "if x; {\r\n%y\r\n}",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		after := -1
		for _, part := range Split(text) {
			if part.Offset <= after || part.Line != 1+strings.Count(text[:part.Offset], "\n") ||
				!strings.HasPrefix(text[part.Offset:], part.Name) || !strings.Contains(text[part.Offset:], part.Body) {
				t.Errorf("%+v is out of place", part)
			}
			after = part.Offset
		}
		var g Gatherer
		for line := range strings.SplitSeq(text, "\n") {
			if done := g.Add(line); done {
				if state, _ := Judge(g.Text()); state == Incomplete {
					t.Errorf("%q was gathered, and is incomplete", g.Text())
				}
				return
			}
		}
	})
}
