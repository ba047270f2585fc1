package session

import (
	"context"
	"fmt"
	"strings"

	"github.com/ripple-hpc/ripple/session/assist"
	"github.com/ripple-hpc/ripple/session/magic"
)

const primer = `A cell is Go: imports, declarations and statements in any order. Standard packages need no import,
a name can be declared again, and a trailing expression is displayed. Try a wave:

    g := NewGrid(Shape(201, 201), Order(4))
    u := g.TimeField("u", TimeOrder(2)).Set(Exp(-400 * (Pow(g.X()-0.4, 2) + Pow(g.Y()-0.5, 2))))
    NewOperator(Eq(Dtt(u), Laplace(u)).For(u.Next())).Run(300, 0.002, Live(u))

`

func (s *Session) help(_ context.Context, c call) error {
	if c.args != "" {
		return s.explainName(c.args)
	}
	s.board.printf(Stdout, "%s", primer)
	table := s.table()
	fmt.Fprint(table, "?NAME\tExplain a name, such as ?NewGrid, ?u.Set, ?math.Erf or ?strings.\n")
	fmt.Fprint(table, "!COMMAND\tRun a shell command.\n")
	for _, c := range commands() {
		fmt.Fprintf(table, "%s\t%s\n", c.usage(), c.summary)
	}
	return table.Flush()
}

func (s *Session) explainName(name string) error {
	if name == "" {
		return s.help(context.Background(), call{})
	}
	text := s.inspect(name, len(name))
	if text == "" {
		return fmt.Errorf("nothing is called %s; Tab completes names, and %%who lists the variables", name)
	}
	s.board.use(func(sink Sink) { sink.Help(text) })
	return nil
}

// focus finds the magic line that holds offset. If there is none, it returns the cell's Go, with
// the magics blanked so that offsets stay.
func focus(text string, offset int) (line *magic.Part, code string) {
	blanked := []byte(text)
	for start, parts := 0, magic.Split(text); len(parts) > 0; {
		part := parts[0]
		if parts = parts[1:]; part.Kind == magic.Go {
			continue
		}
		part.Offset += start
		first, _, _ := strings.Cut(text[part.Offset:], "\n")
		end := part.Offset + len(first)
		switch {
		case offset < part.Offset || offset > end:
			copy(blanked[part.Offset:], strings.Repeat(" ", len(first)))
		case part.Kind == magic.Help && !strings.HasPrefix(part.Args, "%"):
			copy(blanked[part.Offset:], strings.ReplaceAll(first, "?", " "))
		default:
			return &part, ""
		}
		if part.Kind == magic.Cell {
			start, parts = end+1, magic.Split(part.Body)
		}
	}
	return nil, string(blanked)
}

func (s *Session) complete(text string, offset int) assist.Completion {
	line, code := focus(text, offset)
	if line == nil {
		if in, err := s.space.interpreter(); err == nil {
			return assist.Complete(in, code, offset)
		}
		return assist.Completion{Start: offset, End: offset}
	}
	if line.Kind == magic.Shell {
		return assist.CompleteCommand(text, min(line.Offset+1, offset), offset)
	}
	start := line.Offset + strings.LastIndexAny(text[line.Offset:offset], " \t?") + 1
	found := assist.Completion{Start: start, End: offset}
	for _, c := range commands() {
		if strings.HasPrefix(text[start:], "%") {
			found.Offer(text, assist.Match{Text: c.name, Kind: "magic", Detail: c.summary})
		} else if c.name == line.Name {
			for _, choice := range c.choices {
				found.Offer(text, assist.Match{Text: choice, Kind: "keyword"})
			}
		}
	}
	return found
}

func (s *Session) inspect(text string, offset int) string {
	line, code := focus(text, offset)
	if line == nil {
		if in, err := s.space.interpreter(); err == nil {
			return assist.Inspect(in, code, offset)
		}
		return ""
	}
	name := line.Name
	if line.Kind == magic.Help {
		name = line.Args
	}
	if c, known := findMagic(name); known {
		return c.usage() + "\n\n" + c.summary + "\n"
	}
	return ""
}
