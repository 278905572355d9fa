package solver

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/goglm/goglm/design"
	"github.com/goglm/goglm/family"
	"github.com/goglm/goglm/internal/vec"
)

// An Edge describes a maximum at which some means lie on a bound, such as a
// fitted risk of 1 under the log link. The score is not zero there.
type Edge struct {
	Rows []int
	// Withheld marks the raw coefficients that the bound holds back. Their standard errors have no meaning.
	Withheld []bool
}

// A barrier adds strength·2·log(1 + reach/d) to the deviance of a row whose η
// is d from a finite bound. Unlike the usual -log d, it does not push far rows further.
type barrier struct {
	strengths []float64 // by row; nil for no barrier
	reach     float64
}

func (b barrier) add(t *family.Terms, from int, eta []float64, lo, hi float64) {
	if b.strengths == nil {
		return
	}
	for i, v := range eta {
		for side, d := range [2]float64{v - lo, hi - v} {
			if math.IsInf(d, 1) {
				continue
			}
			near, far := 1/d, 1/(d+b.reach)
			push := b.strengths[from+i] * b.reach * near * far
			t.Deviance[i] += 2 * b.strengths[from+i] * math.Log1p(b.reach*near)
			t.Score[i] += float64(1-2*side) * push
			t.Expected[i] += push * (near + far)
			t.Observed[i] += push * (near + far)
		}
	}
}

func (l *likelihood) etaRange() (least, most float64) { return vec.Range(l.eta) }

// bound returns the bound that is nearest to an η.
func (l *likelihood) bound(eta float64) float64 {
	if eta-l.lo < l.hi-eta {
		return l.lo
	}
	return l.hi
}

// reach is the distance of a typical η from its bound: infinite if there is none.
func (l *likelihood) reach() float64 { return math.Abs(l.typical - l.bound(l.typical)) }

// mayTouch reports whether a row's deviance and its slope stay finite at the nearest bound.
func (f *fit) mayTouch(row int) bool {
	bound := f.bound(f.eta[row])
	inward := math.Copysign(f.reach(), f.typical-bound)
	var terms family.Terms
	f.family.Evaluate(&terms, []float64{f.Y[row], f.Y[row]}, []float64{bound + inward*1e-8, bound + inward*1e-12}, family.Extras{})
	return math.Abs(terms.Score[1]) < 10*math.Abs(terms.Score[0])
}

func (f *fit) mayLieOnEdge(failure error) bool {
	reach := f.reach()
	if math.IsInf(reach, 1) || errors.Is(failure, errOutside) || f.settings.Firth {
		return false
	}
	if failure != nil {
		return true
	}
	if least, most := f.etaRange(); min(least-f.lo, f.hi-most) > 1e-7*reach {
		return false
	}
	return f.rowsWhere(func(row int) bool { return f.gap(f.eta[row]) <= 1e-7 && f.mayTouch(row) }) != nil
}

// touching is the gap below which rounding would swamp it.
const touching = 1e-9

// gap is the distance of an η from its bound, beside that of a typical one.
func (l *likelihood) gap(eta float64) float64 { return math.Abs(eta-l.bound(eta)) / l.reach() }

// maximiseOnEdge follows the maxima of ever weaker barriers. The rows that keep
// closing in on a bound belong on it, and one last move puts them there.
func (f *fit) maximiseOnEdge() (*point, *design.Covariance, error) {
	at, before, err := f.followBarriers()
	if err != nil {
		return at, nil, err
	}
	rows := f.rowsOnEdge(before)
	if len(rows) == 0 { // the maximum is inside, or the likelihood is level where it meets the edge
		f.patient = true
		if at, err = f.climbFrom(func() ([]float64, *metric, error) { return at.beta, nil, nil }); err != nil {
			return at, nil, err
		}
		rows = f.rowsOnEdge(f.eta)
	}
	if len(rows) == 0 {
		inverse, err := at.information().factor.Inverse(f.ctx)
		return at, inverse, err
	}
	slices.SortStableFunc(rows, func(a, b int) int { return cmp.Compare(f.gap(f.eta[a]), f.gap(f.eta[b])) })
	return f.settleOnEdge(at, rows)
}

// rowsOnEdge returns the rows that touch a bound, or have closed in on one since an earlier η.
func (f *fit) rowsOnEdge(before []float64) []int {
	return f.rowsWhere(func(row int) bool {
		now := f.gap(f.eta[row])
		return (now <= 20*touching || now < f.gap(before[row])/4 && now < 1e-3) && f.mayTouch(row)
	})
}

// followBarriers returns the maximum under the weakest barrier, and η under the one before.
func (f *fit) followBarriers() (at *point, before []float64, err error) {
	beta, _, err := f.fromConstant()
	if err != nil {
		return nil, nil, err
	}
	sum, err := f.Pass(f.ctx, beta, NoCurvature)
	if err != nil {
		return nil, nil, err
	}
	total := 0.0
	f.eachRow(func(row int) { total += f.weight(row) })
	scale := cmp.Or(sum.Deviance/total, 1)

	s := f.newSearch(f.likelihood)
	s.canonical, s.patient, s.gramCost, s.log, s.tinyPivot = false, true, 0, nil, 1e-15
	s.settings.Method, s.settings.Draft = Newton, false
	f.barrier = barrier{make([]float64, len(f.Y)), f.reach()}
	defer func() { f.barrier = barrier{} }()
	for weakness := 1e-1; weakness > 2e-14; weakness /= 100 {
		for row, eta := range f.eta {
			if at == nil || f.gap(eta) > touching {
				f.barrier.strengths[row] = weakness * scale
			}
		}
		s.rough = weakness * 1e-4 / float64(len(f.Y))
		earlier := slices.Clone(f.eta)
		next, err := s.start(beta, nil)
		if err == nil {
			next, err = s.irls(next)
		}
		if isSetback(err) && weakness < 2e-8 { // rounding has caught up, and the stage before is close enough
			copy(f.eta, earlier)
			break
		}
		if err == nil {
			err = f.log.record(next)
		}
		if err != nil {
			return next, nil, err
		}
		at, beta, before = next, next.beta, earlier
	}
	return at, before, nil
}

// workingRow returns a row of the working columns.
func (f *fit) workingRow(row int) []float64 {
	raw := f.X.AppendRow(nil, row).Full(f.x.Columns())
	x := slices.Clone(raw)
	for _, r := range f.x.Basis() {
		x[r.Column], _ = r.Of.Dot(raw)
	}
	return x
}

// pin makes the smallest move, as the information measures it, that puts rows
// on their bounds. It returns the rows of X that took a move of their own.
func (f *fit) pin(at *point, rows []int) (beta []float64, constraints [][]float64) {
	beta = slices.Clone(at.beta)
	var moves [][]float64
	var span orthonormal
	for _, row := range rows {
		x := f.workingRow(row)
		scaled := make([]float64, len(x))
		for j, v := range x {
			if !f.skip[j] {
				scaled[j] = v / math.Sqrt(at.Information.At(j, j))
			}
		}
		normalise(scaled)
		if _, off := span.project(scaled); normalise(off) < 1e-9 {
			continue
		}
		span.add(scaled)
		move := at.factor.Solve(x)
		for k, earlier := range moves {
			vec.AddScaled(move, move, -vec.Dot(constraints[k], move), earlier)
		}
		vec.Scale(move, move, 1/vec.Dot(x, move))
		gap := f.bound(f.eta[row]) - f.eta[row] - (vec.Dot(x, beta) - vec.Dot(x, at.beta))
		vec.AddScaled(beta, beta, gap, move)
		moves, constraints = append(moves, move), append(constraints, x)
	}
	return beta, constraints
}

// settleOnEdge pins the rows, and sums up the fit there.
func (f *fit) settleOnEdge(last *point, rows []int) (*point, *design.Covariance, error) {
	beta, constraints := f.pin(last, rows)
	slices.Sort(rows)
	rest := *f.likelihood
	rest.x, rest.eta = f.x.Omitting(rows), make([]float64, len(f.Y))
	sum, err := rest.Pass(f.ctx, beta, Expected)
	if err != nil {
		return nil, nil, err
	}
	if math.IsInf(sum.Deviance, 1) {
		return last, nil, errStuck
	}
	var terms family.Terms
	for _, row := range rows {
		rest.eta[row] = f.bound(f.eta[row])
		mean := []float64{0, 0}
		if f.family.Link().Mean(mean[:1], mean[1:], rest.eta[row:row+1]); math.IsInf(mean[0], 0) {
			return last, nil, &NoMaximumError{rows, mean[0], f.x.Basis().Raw(beta)}
		}
		f.family.Distribution().Deviance(mean[1:], f.Y[row:row+1], mean[:1])
		f.edgeDeviance += f.weight(row) * max(mean[1], 0)
		if f.Y[row] != mean[0] {
			f.family.Evaluate(&terms, f.Y[row:row+1], f.eta[row:row+1], family.Extras{Pearson: true})
			sum.Pearson += f.weight(row) * terms.Pearson[0]
		}
	}
	sum.Deviance += f.edgeDeviance
	f.eta, f.edge = rest.eta, &Edge{Rows: rows}
	at := &point{Sum: sum, beta: beta}
	inverse, err := f.withhold(sum.Information, constraints)
	return at, inverse, err
}

// withhold marks the coefficients whose estimates are correlated with a pinned
// row's η. The variances of the others are the same for any weight on those
// rows, so it gives them one that keeps the information well conditioned.
func (f *fit) withhold(information *design.Gram, constraints [][]float64) (*design.Covariance, error) {
	weight := 0.0
	for _, x := range constraints {
		for j, v := range x {
			if own := information.At(j, j); v != 0 && own > 0 && (weight == 0 || own/(v*v) < weight) {
				weight = own / (v * v)
			}
		}
	}
	for _, x := range constraints {
		information.AddOuter(design.SparseOf(x), cmp.Or(weight, 1))
	}
	factor, err := information.Cholesky(f.ctx, f.skip, 1e-14)
	if err != nil {
		return nil, err
	}
	inverse, err := factor.Inverse(f.ctx)
	if err != nil {
		return nil, err
	}
	f.edge.Withheld = make([]bool, f.x.Columns())
	coefficients := f.x.Basis().Coefficients(f.x.Columns())
	for _, x := range constraints {
		pull := inverse.Times(x)
		for j, coefficient := range coefficients {
			covariance, _ := coefficient.Dot(pull)
			if covariance*covariance > 1e-16*vec.Dot(x, pull)*inverse.Between(coefficient, coefficient) || len(factor.Lost) > 0 {
				f.edge.Withheld[j] = true
			}
		}
	}
	return inverse, nil
}
