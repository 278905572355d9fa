package study

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/goglm/goglm/glm"
	"github.com/goglm/goglm/table"
)

// An Enlargement makes a large problem out of copies of a small one, so that its answer is known.
type Enlargement struct {
	Name string
	// Formula may use the factor "copy", which has a level for each copy.
	Formula string
	// Copies returns the number of copies of so many rows.
	Copies func(rows int) int
}

// Enlargements cross every size at which the engine changes its route. The rows pass the limit of a small fit, the
// start from a sample, the LP's sample and the Tweedie power's. The levels pass those of a diagonal block, of gonum's
// dense methods and of one LP. The slopes make many small LPs, and a large dense block.
var Enlargements = []Enlargement{
	{"rows", "y ~ .", func(rows int) int { return 110_000/rows + 1 }},
	{"40 levels", "y ~ .", func(int) int { return 40 }},
	{"600 levels", "y ~ .", func(int) int { return 600 }},
	{"slopes", "y ~ (. - copy) * copy", func(int) int { return 40 }},
}

func (e Enlargement) hasLevels() bool { return e.Name != "rows" }

// Suits reports whether the copies have the problem's own answer. With terms for each copy, that is sure only if the
// likelihood is concave. Firth's adjustment changes with the terms.
func (e Enlargement) Suits(p *Problem) bool { return !e.hasLevels() || p.IsConcave() && !p.Firth }

// JudgeEnlarged fits the copies, and compares the answer with that for one copy whose rows count as often.
func (p *Problem) JudgeEnlarged(e Enlargement) (Outcome, error) {
	copies := e.Copies(len(p.Y))
	want, wantErr := p.Fit(glm.FrequencyValues(slices.Repeat([]float64{float64(copies)}, len(p.Y))))
	large := p.withRows(slices.Repeat(p.allRows(), copies))
	var more []*table.Column
	if e.hasLevels() {
		labels := make([]string, len(large.Y))
		for row := range labels {
			labels[row] = fmt.Sprintf("c%03d", row/len(p.Y))
		}
		more = append(more, table.TextColumn("copy", labels))
	}
	got, err := large.fitFormula(e.Formula, more, inMemory)
	switch {
	case errors.Is(err, glm.ErrNotConverged) || errors.Is(wantErr, glm.ErrNotConverged):
		return NotConverged, errors.Join(err, wantErr)
	case errors.Is(err, glm.ErrSeparation) && errors.Is(wantErr, glm.ErrSeparation):
		return Complete, nil
	case errors.Is(err, glm.ErrNoMaximum) && errors.Is(wantErr, glm.ErrNoMaximum):
		return NoMaximum, nil
	case err != nil || wantErr != nil:
		return Wrong, fmt.Errorf("the copies end in the error %w, and one copy in %w", err, wantErr)
	}
	if err := sameAnswer(got, want, copies, e.Formula == "y ~ ."); err != nil {
		return Wrong, err
	}
	return outcomeOf(got), nil
}

func sameAnswer(got, want *glm.Model, copies int, sameSlopes bool) error {
	const accuracy = 1e-6
	if !(math.Abs(got.Deviance()-want.Deviance()) <= accuracy*want.Deviance()+nullShare*want.NullDeviance()) {
		return fmt.Errorf("the deviance is %v, not %v", got.Deviance(), want.Deviance())
	}
	if rows, wanted := len(got.SeparatedRows()), copies*len(want.SeparatedRows()); rows != wanted {
		return fmt.Errorf("%d rows are separated, not %d", rows, wanted)
	}
	if !sameSlopes {
		return nil
	}
	coef := got.Coef()
	for _, c := range want.Coefficients() {
		j := slices.Index(got.Names(), c.Name)
		allowed := accuracy*math.Abs(c.Estimate) + maximumAccuracy*c.StdErr*math.Sqrt(float64(copies))
		differs := math.Abs(coef[j]-c.Estimate) > allowed
		if differs || !isFinite(c.Estimate+coef[j]) && fmt.Sprint(coef[j]) != fmt.Sprint(c.Estimate) {
			return fmt.Errorf("%s is %v, not %v", c.Name, coef[j], c.Estimate)
		}
	}
	return nil
}
