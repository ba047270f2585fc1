package ir

import (
	"errors"
	"fmt"
	"slices"
)

// Verify checks the rules that back ends rely on. An error is a fault in Ripple.
func (p *Program) Verify() error {
	for i := range p.Kernels {
		if err := p.verifyKernel(&p.Kernels[i]); err != nil {
			return fmt.Errorf("kernel %d: %w", i, err)
		}
	}
	for _, step := range slices.Concat(p.Setup, p.Body) {
		if err := p.verifyStep(step); err != nil {
			return fmt.Errorf("%v: %w", step, err)
		}
	}
	if len(p.Rotate) != len(p.Slots) {
		return errors.New("the rotation does not name every slot")
	}
	for i, slot := range slices.Sorted(slices.Values(p.Rotate)) {
		if slot != i || p.Rotate[i] != i && !p.slotIs(i, FieldSlot) {
			return errors.New("the rotation is not a permutation of the field slots")
		}
	}
	return nil
}

func (p *Program) slotIs(slot int, kinds ...SlotKind) bool {
	return slot >= 0 && slot < len(p.Slots) && slices.Contains(kinds, p.Slots[slot].Kind)
}

func (p *Program) verifyKernel(k *Kernel) error {
	if k.AtSites && !p.slotIs(k.Sites, SitesSlot) {
		return errors.New("it has no sites")
	}
	for i, in := range k.Code {
		if slices.ContainsFunc(in.Operands(), func(arg int) bool { return arg < 0 || arg >= i }) {
			return fmt.Errorf("v%d reads a value that is not before it", i)
		}
		if !p.validRef(k, in) {
			return fmt.Errorf("v%d = %v refers to nothing of its kind", i, in)
		}
	}
	traits := k.Traits()
	for _, s := range k.Stores {
		if s.Value < 0 || s.Value >= len(k.Code) {
			return fmt.Errorf("the store to s%d has no value", s.Slot)
		}
		table := k.AtSites && p.slotIs(s.Slot, OutputSlot)
		if !table && (!p.slotIs(s.Slot, FieldSlot, FrameSlot) || !traits[s.Value].Narrow) {
			return fmt.Errorf("s%d cannot hold v%d", s.Slot, s.Value)
		}
	}
	return nil
}

func (p *Program) validRef(k *Kernel, in Instr) bool {
	switch in.Op {
	case Scalar:
		return in.Ref >= 0 && in.Ref < p.Scalars
	case Index, Within:
		return in.Ref >= 0 && in.Ref < Axes
	case Load:
		return p.slotIs(in.Ref, FieldSlot, FrameSlot)
	case Weight:
		return k.AtSites
	case PointColumn:
		return k.AtSites && p.slotIs(in.Ref, InputSlot)
	case SiteColumn:
		return k.AtSites && p.slotIs(in.Ref, OutputSlot)
	default:
		return true
	}
}

func (p *Program) verifyStep(step Step) error {
	if step.Kind == Exchange {
		if !p.slotIs(step.Slot, FieldSlot, FrameSlot) {
			return errors.New("it has no buffer")
		}
		return nil
	}
	if step.Kernel < 0 || step.Kernel >= len(p.Kernels) {
		return errors.New("it has no kernel")
	}
	k := &p.Kernels[step.Kernel]
	if k.Reduces() != (step.Kind == Reduce) {
		return errors.New("its kernel is of another kind")
	}
	for _, s := range k.Stores {
		written := step.Box.Reach(Cell(s.Offset))
		for _, in := range k.Code {
			if in.Op == Load && in.Ref == s.Slot && in.Offset != s.Offset && written.Meets(step.Box.Reach(Cell(in.Offset))) {
				return fmt.Errorf("a node reads s%d where another writes it", s.Slot)
			}
		}
	}
	return nil
}
