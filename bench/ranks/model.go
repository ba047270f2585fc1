package main

import (
	"fmt"
	"math"
)

// The model's case is the acoustic one, on 10×10×10 ranks of one thread.
const (
	modelRanks   = 1000
	neighbours   = 26
	radius       = 4
	bytesPerNode = 2 * 4 // two time levels of float32
	batchSeconds = 0.001 * modelRanks
)

// A share is how a rank's time divides.
type share struct {
	depth                               int
	useful, repeated, exchange, session float64
}

// shareOf returns the seconds of one round of some steps, on a rank that has a cube of n nodes a side.
// Nothing overlaps, so it errs on the slow side.
func shareOf(n float64, depth int, rate float64, message cost, batch float64) share {
	grown := func(steps int) float64 { return math.Pow(n+float64(2*radius*steps), 3) - n*n*n }
	s := share{depth: depth, useful: float64(depth) * n * n * n / rate}
	for step := range depth {
		s.repeated += grown(step) / rate
	}
	s.exchange = neighbours*message.fixed + bytesPerNode*grown(depth)*message.each
	round := s.useful + s.repeated + s.exchange
	s.session = batch / max(1, math.Floor(batchSeconds/round))
	return s
}

func (s share) total() float64 { return s.useful + s.repeated + s.exchange + s.session }

func (b *bench) model() error {
	message, err := b.exchanges()
	if err != nil {
		return err
	}
	batch, err := b.controller()
	if err != nil {
		return err
	}
	message = cost{message.fixed + b.network.fixed, message.each + b.network.each}
	fmt.Printf("  A MODEL of %d ranks at %.2f GPts/s each, on an assumed network of %.0f µs and %.1f GB/s a rank:\n",
		modelRanks, b.rate/1e9, 1e6*b.network.fixed, 1e-9/b.network.each)
	for _, n := range []float64{64, 128, 256, 512} {
		// This is the schedule's own rule: a halo stays within an eighth of the share.
		s := shareOf(n, min(6, int(n)/(8*radius)), b.rate, message, batch.fixed+modelRanks*batch.each)
		percent := 100 / s.total()
		row(fmt.Sprintf("%.0f³ nodes a rank, %d steps a round", n, s.depth), "%2.0f%% useful, %2.0f%% repeated, %2.0f%% exchange, %2.0f%% session",
			s.useful*percent, s.repeated*percent, s.exchange*percent, s.session*percent)
	}
	return nil
}
