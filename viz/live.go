package viz

import (
	"crypto/rand"
	"time"

	"github.com/ripple-hpc/ripple/dsl"
	"github.com/ripple-hpc/ripple/viz/display"
)

// Live, as an option of Run, redraws one picture in place while the operator runs, and shows the state in which it
// ends. It takes what Plot takes, and draws only as often as keeps its cost under 5% of the run's time.
func (st *Studio) Live(things ...any) dsl.RunOption {
	r := newRequest("Live", things, stillExtensions()...)
	newScene(r, 0).figure("") // A mistake should show now, and not after a long run.
	l := &live{studio: st, request: r, now: time.Now}
	return dsl.Watch(l.watch)
}

// A live is a picture that follows a run.
type live struct {
	studio  *Studio
	request *request
	now     func() time.Time
	run     liveRun
}

type liveRun struct {
	id            string // of the picture, once it is shown
	elapsed       time.Duration
	spent, latest time.Duration // on all the drawings, and on the last one
	heights       []*spread     // so far, for each panel
}

// due says that one more drawing, and then the final one, fit in the budget.
func (r *liveRun) due() bool {
	const (
		budget     = 0.04
		firstGuess = 2 * time.Millisecond
		finalCost  = 5 // in drawings, since it has more pixels
	)
	cost := r.spent + (1+finalCost)*max(r.latest, firstGuess)
	return cost.Seconds() <= budget*(r.elapsed-r.spent).Seconds()
}

func (l *live) watch(p dsl.Progress) {
	if p.Elapsed < l.run.elapsed { // The option is in use again, after a run that failed.
		l.run = liveRun{}
	}
	l.run.elapsed = p.Elapsed
	if !p.Done && !l.run.due() {
		return
	}
	start := l.now()
	sampling, density := 1, 1
	if p.Done {
		sampling, density = l.request.density(), screenDensity
	}
	s := newScene(l.request, sampling)
	// The axis of a line only grows, so that one sees the line move, and not its numbers.
	l.run.heights = s.share(l.run.heights, (*panel).isGraph)
	f := s.figure(moment(p.Time))
	l.studio.replace(&l.run.id, l.studio.forms(f, s.text(moment(p.Time)), density))
	l.run.latest = l.now().Sub(start)
	l.run.spent += l.run.latest
	if p.Done {
		l.run = liveRun{}
		saveStill(f, l.request.paths)
	}
}

// replace shows d in place of the output with the given id. If that is empty, it shows d anew and sets it.
func (st *Studio) replace(id *string, d display.Data) {
	show := st.screen.Update
	if *id == "" {
		// A notebook outlives its kernel, so a counter would name an old picture again.
		*id, show = "ripple-"+rand.Text(), st.screen.Show
	}
	d.ID = *id
	show(d)
}

// share adds the spreads of the chosen panels to those of earlier scenes, and gives the panels the result.
func (s *scene) share(earlier []*spread, chosen func(*panel) bool) []*spread {
	for i, p := range s.panels {
		if i == len(earlier) {
			earlier = append(earlier, newSpread())
		}
		if chosen(p) {
			earlier[i].include(p.spread.lo, p.spread.hi, p.spread.sample, frameSample)
			earlier[i].clip, p.spread = p.spread.clip, earlier[i]
		}
	}
	return earlier
}
