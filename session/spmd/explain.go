package spmd

import (
	"context"
	"fmt"
	"go/types"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ripple-hpc/ripple/session/interpreter"
)

// A reason is why the session stopped a cell.
type reason int

const (
	running reason = iota
	failed
	interrupted
	deadlocked
)

// mostLines is how many different fates of ranks an error lists.
const mostLines = 16

// explain makes one error of all the ranks', if they have any. It has the place of the first that failed, and a line for each other fate.
func (r *run) explain(ctx context.Context, why reason) error {
	var fates []string
	ranks := map[string][]int{}
	var first, firstStopped *interpreter.Error
	for rank, s := range r.ranks {
		text := fate(s.Failure)
		if ranks[text] == nil {
			fates = append(fates, text)
		}
		ranks[text] = append(ranks[text], rank)
		switch {
		case s.Failure == nil:
		case s.Failure.Kind != interpreter.Interrupted && first == nil:
			first = s.Failure
		case firstStopped == nil:
			firstStopped = s.Failure
		}
	}
	var e interpreter.Error
	switch {
	case first != nil:
		own := ranks[fate(first)]
		fates = slices.DeleteFunc(fates, func(text string) bool { return text == fate(first) })
		if e = *first; len(own) < len(r.ranks) {
			e.Message = fmt.Sprintf("on %s: %s", nameRanks(own), e.Message)
		}
		e.Message += r.hint(first)
	case firstStopped == nil: // all got to the end
		return nil
	case why == deadlocked:
		e = *firstStopped
		e.Kind, e.Message = interpreter.Failed, "deadlock: every rank waits or has finished, and no message is on its way"
	default:
		e = *firstStopped
		e.Message, e.Cause = "interrupted", ctx.Err()
	}
	for _, text := range fates[:min(len(fates), mostLines)] {
		e.Message += fmt.Sprintf("\n%s %s", nameRanks(ranks[text]), text)
	}
	if len(fates) > mostLines {
		e.Message += fmt.Sprintf("\nand %d more such lines", len(fates)-mostLines)
	}
	return &e
}

// fate says how the cell ended on a rank.
func fate(e *interpreter.Error) string {
	if e == nil {
		return "had finished"
	}
	at := ""
	if len(e.Frames) > 0 {
		at = " at " + e.Frames[0].Position.String()
	}
	message, _, _ := strings.Cut(e.Message, "\n")
	switch {
	case e.Kind != interpreter.Interrupted:
		return fmt.Sprintf("failed%s: %s", at, message)
	case strings.HasPrefix(message, "waited in"):
		return message + "," + at
	}
	return "stopped" + at
}

var undefined = regexp.MustCompile(`^undefined: (\w+)`)

// hint says why a name of the session's is not the ranks'.
func (r *run) hint(e *interpreter.Error) string {
	if match := undefined.FindStringSubmatch(e.Message); match != nil {
		object, _ := r.Interpreter.Declared(match[1])
		if _, imported := object.(*types.PkgName); imported {
			return "; the ranks have their own imports, so import it in a %%spmd cell"
		} else if object != nil {
			return "; of the session's names the ranks see only fields, constants and plain data, so declare it in a %%spmd cell"
		}
	}
	return ""
}

// nameRanks writes sorted ranks as "rank 2" or "ranks 0, 2-5".
func nameRanks(ranks []int) string {
	if len(ranks) == 1 {
		return fmt.Sprint("rank ", ranks[0])
	}
	var runs []string
	for i := 0; i < len(ranks); i++ {
		start := i
		for i+1 < len(ranks) && ranks[i+1] == ranks[i]+1 {
			i++
		}
		if runs = append(runs, strconv.Itoa(ranks[start])); i > start {
			runs[len(runs)-1] += "-" + strconv.Itoa(ranks[i])
		}
	}
	return "ranks " + strings.Join(runs, ", ")
}
