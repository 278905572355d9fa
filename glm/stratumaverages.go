package glm

import (
	"context"
	"math"

	"github.com/goglm/goglm/internal/chebyshev"
	"github.com/goglm/goglm/internal/delta"
	"github.com/goglm/goglm/internal/linalg"
	"github.com/goglm/goglm/internal/lists"
	"github.com/goglm/goglm/table"
)

// A failedCheck is the first check that a change of point fails, counted from 1, and the side on which it fails.
type failedCheck struct {
	check    int
	negative bool
}

func firstFailedCheck(checks []estimabilityCheck, change linalg.Sparse) failedCheck {
	for k, check := range checks {
		product, _ := change.Dot(check.coef)
		if _, applies := check.override(product); applies {
			return failedCheck{k + 1, product < 0}
		}
	}
	return failedCheck{}
}

// each visits the stratum's averages at each point.
func (s *stratum) each(ctx context.Context, visit func(i int, at []marginal)) error {
	checks := s.model.estimabilityChecks()
	base, failed := s.commonPoint(checks), map[failedCheck][]int{}
	var failures []failedCheck // in a fixed order, as the ranks of a cluster need
	var shifted []int
	var shifts []float64
	var changes []linalg.Sparse
	for i := range s.points {
		change := s.change(base, i)
		if v := firstFailedCheck(checks, change); v.check > 0 {
			if failed[v] == nil {
				failures = append(failures, v)
			}
			failed[v] = append(failed[v], i)
			continue
		}
		change, err := s.asCoefficients(change)
		if err != nil {
			return err
		}
		shift, _ := change.Dot(s.model.est.Coef)
		if offset := s.typical.Offset; offset != nil {
			shift += offset.At(i) - offset.At(base)
		}
		if !isFinite(shift) {
			return errNoInterpolation
		}
		shifted, shifts, changes = append(shifted, i), append(shifts, shift), append(changes, change)
	}
	atBase, err := s.with(assign(s.variables, s.points[base])...).predict(ctx)
	if err != nil {
		return err
	}
	if math.IsNaN(atBase[0].value) { // Some row cannot be predicted, whatever the shift.
		shifts = make([]float64, len(shifts))
	}
	evaluate := func(nodes []float64) (*piece, [][]float64, error) { return s.piece(ctx, base, nodes) }
	err = chebyshev.Interpolate(shifts, evaluate, func(j int, p *piece, weights []float64) {
		if !p.kept {
			p.kept = true
			s.pieces++
		}
		visit(shifted[j], p.at(weights, delta.Sparse(changes[j].Substitute(s.working))))
	})
	for _, v := range failures {
		if err == nil {
			err = s.eachFailed(ctx, failed[v], atBase[0].infinite == 0, visit)
		}
	}
	return err
}

// eachFailed visits points that fail the same check. If it decides every row's prediction, they have the same averages.
func (s *stratum) eachFailed(ctx context.Context, points []int, decides bool, visit func(int, []marginal)) error {
	var at []marginal
	for _, i := range points {
		if at == nil || !decides && !math.IsNaN(at[0].value) && !s.model.hasAmbiguousSeparation() {
			s.pieces++
			if s.pieces > 2*piecesPerStratum {
				return errNoInterpolation
			}
			var err error
			at, err = s.with(assign(s.variables, s.points[i])...).predict(ctx)
			if err != nil {
				return err
			}
		}
		visit(i, at)
	}
	return nil
}

// A piece has the averages at some shifts, for each output.
type piece struct {
	outputs  []delta.Shifted
	infinite float64
	kept     bool // by the gradient of some point
}

// at interpolates the averages at a point, given the gradient of its shift.
func (p *piece) at(weights []float64, shift delta.Gradient) []marginal {
	return lists.Map(p.outputs, func(output delta.Shifted) marginal {
		value, gradient := output.At(weights, shift)
		return marginal{value: value, gradient: gradient, infinite: p.infinite}
	})
}

// piece takes the averages at the base point with each of some shifts added to the offset. It also returns the
// series by which to judge their interpolation.
func (s *stratum) piece(ctx context.Context, base int, shifts []float64) (*piece, [][]float64, error) {
	if s.pieces >= piecesPerStratum {
		return nil, nil, errNoInterpolation
	}
	outputs, atBase := len(s.model.outputs()), s.with(assign(s.variables, s.points[base])...)
	averages, _, err := atBase.average(ctx, outputs*len(shifts), func(part *Model) ([]average, error) {
		return part.shiftedSums(ctx, shifts)
	})
	if err != nil {
		return nil, nil, err
	}
	p := &piece{infinite: averages[0].infinite}
	var series [][]float64
	for k := range outputs {
		var own []average
		for j := range shifts {
			own = append(own, averages[j*outputs+k])
		}
		output := delta.Shifted{
			Values:    lists.Map(own, func(a average) float64 { return a.value }),
			ByShift:   lists.Map(own, func(a average) float64 { return a.byOffset }),
			Gradients: delta.Share(lists.Map(own, s.model.working)...),
		}
		p.outputs, series = append(p.outputs, output), append(series, output.Values, output.ByShift)
	}
	return p, series, nil
}

// shiftedSums returns the weighted sums of the rows in memory, with each of some shifts added to their offset.
func (m *Model) shiftedSums(ctx context.Context, shifts []float64) (sums []average, err error) {
	frame, err := m.evaluateWith()
	if err != nil {
		return nil, err
	}
	offset, shifted := frame.Offset, make(table.Floats, frame.Spec.Rows)
	if offset == nil {
		offset = make(table.Floats, len(shifted))
	}
	frame.Offset = shifted
	for _, shift := range shifts {
		offset.Read(shifted, 0, -shift)
		own, err := m.weightedSums(ctx, frame, nil)
		if err != nil {
			return nil, err
		}
		sums = append(sums, own...)
	}
	return sums, nil
}
