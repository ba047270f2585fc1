package formats

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"strings"
	"unicode"
)

const (
	vtiHead = `<?xml version="1.0"?>
<VTKFile type="ImageData" version="1.0" byte_order="LittleEndian" header_type="UInt64">
  <ImageData WholeExtent="%[1]s" Origin="%[2]s" Spacing="%[3]s">
    <Piece Extent="%[1]s">
      <PointData Scalars="%[4]s">
        <DataArray type="Float%[5]d" Name="%[4]s" format="appended" offset="0"/>
      </PointData>
    </Piece>
  </ImageData>
  <AppendedData encoding="raw">
   _`
	vtiTail = "\n  </AppendedData>\n</VTKFile>\n"
)

// vtiHeader ends with the count of the bytes that follow. VTK always has three axes, and x is its fastest.
func vtiHeader(d Description) []byte {
	extent, origin, spacing := make([]int, 6), make([]float64, 3), []float64{1, 1, 1}
	for a, n := range d.Shape {
		extent[2*a+1], origin[a], spacing[a] = n-1, d.Origin[a], d.Spacing[a]
	}
	name := strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) { // XML has no way to write most of these.
			return ' '
		}
		return r
	}, cmp.Or(d.Name, "field"))
	name = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `"`, "&quot;").Replace(name)
	head := fmt.Appendf(nil, vtiHead, joined(extent, " "), joined(origin, " "), joined(spacing, " "), name, 8*d.Bytes)
	return binary.LittleEndian.AppendUint64(head, uint64(product(d.Shape))*uint64(d.Bytes))
}
