package batch

import (
	"io/fs"
	"os"
	"slices"
	"testing"

	"github.com/ripple-hpc/ripple/viz/display"
)

func TestAFigureThatChangesItsFormatLeavesOneFile(t *testing.T) {
	dir := t.TempDir()
	a := newAlbum(dir, "a")
	a.Show(display.PNG([]byte("first frame")).WithID("movie"))
	a.Update(display.MakeData("image/gif", "all frames").WithID("movie"))
	a.Show(display.SVG("<svg/>"))
	err := a.finish()
	if files, _ := fs.Glob(os.DirFS(dir), "*"); err != nil || !slices.Equal(files, []string{"a-001.gif", "a-002.svg"}) {
		t.Errorf("the folder has %v (%v)", files, err)
	}
}
