package ranking

import "math"

// A Bin is the rows with a range of scores.
type Bin struct {
	Lowest, Highest float64
	Totals
}

// A Binner puts ties, which it takes in order, in bins of about equal weight. It never splits a tie.
type Binner struct {
	Bins []Bin

	count         int
	total, passed float64
	current       float64 // the share of the weight in which the last bin starts, numbered from 0
}

// NewBinner makes at most count bins, of ties with the given total weight.
func NewBinner(count int, weight float64) *Binner { return &Binner{count: count, total: weight} }

// Add takes the next tie.
func (b *Binner) Add(tie Tie) {
	const rounding = 1e-9 // of the running total, which must not move a tie that starts exactly on a boundary
	share := min(math.Floor(b.passed/b.total*float64(b.count)+rounding), float64(b.count-1))
	if b.Bins == nil || share > b.current {
		b.Bins = append(b.Bins, Bin{Lowest: tie.Score})
		b.current = share
	}
	last := &b.Bins[len(b.Bins)-1]
	last.Highest = tie.Score
	last.Add(tie.Totals)
	b.passed += tie.Weight
}

// Areas takes ties in order, and finds the area under their Lorenz curve: the share of the observed
// response against the share of the weight. The curve is straight across a tie.
type Areas struct {
	passed Totals
	under  float64
	// concordant is the weight of the pairs in which a success outranks a failure, with a tie as half.
	concordant float64
}

// Add takes the next tie.
func (a *Areas) Add(tie Tie) {
	a.under += tie.Weight * (a.passed.Observed + tie.Observed/2)
	a.concordant += tie.Observed * (a.passed.Weight - a.passed.Observed + (tie.Weight-tie.Observed)/2)
	a.passed.Add(tie.Totals)
}

// Gini returns twice the area between the diagonal and the Lorenz curve.
func (a *Areas) Gini() float64 { return 1 - 2*a.under/(a.passed.Weight*a.passed.Observed) }

// AUC returns the area under the ROC curve, if the weights count trials and the response successes.
func (a *Areas) AUC() float64 {
	return a.concordant / (a.passed.Observed * (a.passed.Weight - a.passed.Observed))
}

// A Curve takes ties in order, and keeps their running totals.
type Curve struct {
	// Each point has the totals of the scores below its own. The first has none, and the last, at +Inf, has all.
	Points []Tie

	// A segment is extended for as long as it stays within these.
	weightStep, observedStep float64
}

// NewCurve returns the start of the curve of ties with the given totals. It keeps only the points that are further
// apart than a share of either axis, and all of them if that is 0.
func NewCurve(total Totals, resolution float64) *Curve {
	return &Curve{[]Tie{{Score: math.Inf(1)}}, resolution * total.Weight, resolution * math.Abs(total.Observed)}
}

// Add takes the next tie.
func (c *Curve) Add(tie Tie) {
	n := len(c.Points)
	c.Points[n-1].Score = tie.Score
	next := Tie{math.Inf(1), c.Points[n-1].Totals}
	next.Add(tie.Totals)
	if n > 1 {
		start := c.Points[n-2]
		if next.Weight-start.Weight < c.weightStep && math.Abs(next.Observed-start.Observed) <= c.observedStep {
			c.Points = c.Points[:n-1]
		}
	}
	c.Points = append(c.Points, next)
}
