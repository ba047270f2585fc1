package engine

import (
	"slices"

	"github.com/ripple-hpc/ripple/backends/ir"
)

// Table is a record: a row for each step, and a column for each of Points points.
// One of several ranks has other columns, which Parts describes.
type Table struct {
	Values Floats
	Points int
	Parts  []TablePart
}

// TablePart is a column that is all of a point's value or, for a point that lies between ranks, the term of one site.
type TablePart struct{ Point, Site int }

// tally weighs the samples at a rank's sites into a table. Terms are always
// added in the order of the sites, so that a record has the same bits on any number of ranks.
type tally struct {
	Table
	terms []tallyTerm
}

type tallyTerm struct {
	site, column int
	weight       float64
}

// newTallies returns one for each slot that is a record. Samples that a kernel reads back are not.
func newTallies(p *ir.Program, territory ir.Box, alone bool) map[int]*tally {
	tallies := map[int]*tally{}
	for _, k := range p.Kernels {
		if k.AtSites && p.Slots[k.Stores[0].Slot].Kind == ir.OutputSlot {
			tallies[k.Stores[0].Slot] = newTally(p.Slots[k.Sites].Sites, territory, alone)
		}
		for _, in := range k.Code {
			if in.Op == ir.SiteColumn {
				delete(tallies, in.Ref)
			}
		}
	}
	return tallies
}

func newTally(sites []ir.Site, territory ir.Box, alone bool) *tally {
	t := &tally{}
	for _, site := range sites {
		t.Points = max(t.Points, site.Point+1)
	}
	divided, columns := make([]bool, t.Points), slices.Repeat([]int{-1}, t.Points)
	for _, site := range sites {
		divided[site.Point] = divided[site.Point] || !territory.Has(site.Node)
	}
	for n, site := range sites {
		switch {
		case !territory.Has(site.Node):
			continue
		case alone:
			columns[site.Point] = site.Point
		case divided[site.Point] || columns[site.Point] < 0:
			columns[site.Point], t.Parts = len(t.Parts), append(t.Parts, TablePart{site.Point, n})
		}
		t.terms = append(t.terms, tallyTerm{n, columns[site.Point], site.Weight})
	}
	return t
}

// records returns the batch's tables, by slot.
func (b *batch) records() []Table {
	tables := make([]Table, len(b.tables))
	for slot, samples := range b.tables {
		t := b.program.tallies[slot]
		if t == nil {
			continue
		}
		table, sites, width := t.Table, b.program.local.Slots[slot].Columns, len(t.Parts)
		if b.comm.Size() == 1 {
			width = t.Points
		}
		table.Values = make(Floats, width*len(b.Times))
		for step := range b.Times {
			from, row := samples[step*sites:], table.Values[step*width:]
			for _, term := range t.terms {
				row[term.column] += float64(term.weight * from[term.site])
			}
		}
		tables[slot] = table
	}
	return tables
}

// mergeTables adds up the ranks' forms of one table.
func mergeTables(tables []Table, steps int) Table {
	type column struct {
		TablePart
		values Floats
		stride int
	}
	var columns []column
	for _, t := range tables {
		for n, part := range t.Parts {
			columns = append(columns, column{part, t.Values[min(n, len(t.Values)):], len(t.Parts)})
		}
	}
	slices.SortFunc(columns, func(a, b column) int { return a.Site - b.Site })
	all := Table{Values: make(Floats, steps*tables[0].Points), Points: tables[0].Points}
	for step := range steps {
		for _, c := range columns {
			all.Values[step*all.Points+c.Point] += c.values[step*c.stride]
		}
	}
	return all
}
