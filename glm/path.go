package glm

import (
	"fmt"
	"slices"

	"github.com/go-gota/gota/dataframe"
	"gonum.org/v1/gonum/mat"

	"github.com/goglm/goglm/family"
	"github.com/goglm/goglm/internal/elasticnet"
	"github.com/goglm/goglm/internal/parallel"
	"github.com/goglm/goglm/table"
)

// A Path is an elastic net at a decreasing sequence of λ. It is immutable and safe
// for concurrent use, and the slices that it returns are copies.
type Path struct {
	frame      *modelFrame
	fits       *elasticnet.Path
	validation *PathValidation
	// checksums, for rows in memory, lets Model tell whether the predictors have changed.
	checksums []blockChecksum
}

// FitPath fits the lasso, or with [Alpha] another elastic net, at 100 values of λ,
// from the smallest that leaves every slope at zero. [Folds] adds cross-validation.
func FitPath(text string, df dataframe.DataFrame, fam family.Family, options ...Option) (*Path, error) {
	t, err := table.FromGota(df)
	if err != nil {
		return nil, err
	}
	return fitPathSource("FitPath", text, t, fam, options)
}

// FitPathMatrix is [FitPath] for a matrix, which it reads as [FitMatrix] does.
func FitPathMatrix(x mat.Matrix, y []float64, fam family.Family, options ...Option) (_ *Path, err error) {
	defer parallel.Catch(&err)
	text, t, err := matrixProblem(x, y, options)
	if err != nil {
		return nil, err
	}
	return fitPathSource("FitPathMatrix", text, t, fam, options)
}

// FitPathTable is [FitPath] for a table, or for a source that it streams as [FitTable] does.
// A streamed path has no [Folds], and [Path.Model] needs its source to be an open [*table.Spool].
func FitPathTable(text string, source table.Source, fam family.Family, options ...Option) (*Path, error) {
	return fitPathSource("FitPathTable", text, source, fam, options)
}

func fitPathSource(call, text string, source table.Source, fam family.Family, options []Option) (p *Path, err error) {
	defer parallel.Catch(&err)
	c, err := configure(call, options)
	if err != nil {
		return nil, err
	}
	if c.netOptions().folds == 0 {
		const why = "it serves only cross-validation; add Folds, or leave it out"
		if err := c.refuse(why, clustersKind, seedKind, workProgressKind); err != nil {
			return nil, err
		}
	}
	err = withRequest(text, source, fam, c, func(r *request) error {
		p, err = r.fitPath()
		return err
	})
	if err != nil {
		return nil, err
	}
	return p, nil
}

func (r *request) fitPath() (*Path, error) {
	if _, ok := r.estimator.(elasticNet); !ok {
		return nil, notApplicable("an elastic net path", "the formula has a term that needs a fit of its own, such as "+
			"a smooth or a monotone one; use a spline such as ns(x, df = 4), or Bounds")
	}
	f, err := r.bind(false)
	if err != nil {
		return nil, err
	}
	net, err := f.describeNet()
	if err != nil {
		return nil, err
	}
	p := &Path{frame: f}
	packed, err := f.packed(f.ctx)
	if err != nil {
		return nil, err
	}
	p.fits, err = elasticnet.FitPath(f.ctx, packed.data, f.family, net, f.settings)
	if err != nil {
		return nil, f.explain(err)
	}
	err = f.storage.verify(func() (err error) {
		p.checksums, err = f.checksums(f.ctx, f.evaluated, everyColumn)
		return err
	})
	if err != nil {
		return nil, err
	}
	if f.net.folds > 0 {
		p.validation, err = p.validate(packed, net)
		if err != nil {
			return nil, err
		}
	}
	return p, nil
}

// Lambdas gives a path its values of λ, in any order.
func Lambdas(values ...float64) Option {
	decreasing := slices.Compact(slices.Sorted(slices.Values(values)))
	slices.Reverse(decreasing)
	return newOption("Lambdas", lambdasKind, func(c *config) {
		c.require(len(decreasing) > 0, "the list of lambdas is empty: give one or more")
		c.netOptions().lambdas = slices.Clone(decreasing)
	})
}

const maxLambdas = 10_000

// LambdaGrid gives a path so many values of λ, evenly spaced in log λ, of which the last is ratio
// times the first. The default is 100 down to 1e-4, or to 0.01 with fewer rows than columns.
func LambdaGrid(count int, ratio float64) Option {
	return newOption("LambdaGrid", lambdasKind, func(c *config) {
		c.require(count > 0 && count <= maxLambdas, "the path has %d values of lambda; ask for 1 to %d",
			count, maxLambdas)
		c.require(ratio > 0 && ratio < 1,
			"the ratio of the last lambda to the first is %v; it must lie between 0 and 1",
			ratio)
		net := c.netOptions()
		net.count, net.ratio = count, ratio
	})
}

// Alpha returns the α of the elastic net.
func (p *Path) Alpha() float64 { return p.frame.net.Alpha }

// Formula returns the formula, as [Model.Formula] does.
func (p *Path) Formula() string { return p.frame.bound.String() }

// Family returns the family and its link.
func (p *Path) Family() family.Family { return p.frame.family }

// Names returns the names of the coefficients, as [Model.Names] does.
func (p *Path) Names() []string {
	return p.frame.response.names(&estimate{Bound: p.frame.bound, ResponseLevels: p.frame.responseLevels})
}

// Lambdas returns the values of λ, the largest first.
func (p *Path) Lambdas() []float64 { return slices.Clone(p.fits.Lambdas) }

// Coef returns the coefficients at each λ, in the order of [Path.Names].
func (p *Path) Coef() [][]float64 {
	coef, size := make([][]float64, len(p.fits.Coef)), len(p.Names())
	for k, sparse := range p.fits.Coef {
		coef[k] = sparse.Full(size)
	}
	return coef
}

// Scales returns the standard deviation of each coefficient's column, and 0 for
// an intercept. Times these, coefficients are on the scale of the penalty.
func (p *Path) Scales() []float64 {
	return slices.Repeat(p.fits.Deviations, len(p.Names())/len(p.fits.Deviations))
}

// NonZero returns, for each λ, how many columns besides the intercept are in the model.
func (p *Path) NonZero() []int { return slices.Clone(p.fits.NonZero) }

// Deviance returns the deviance at each λ.
func (p *Path) Deviance() []float64 { return slices.Clone(p.fits.Deviance) }

// DevianceExplained returns the share of the null deviance that each λ explains.
func (p *Path) DevianceExplained() []float64 {
	shares := p.Deviance()
	for k, deviance := range shares {
		shares[k] = 1 - deviance/p.fits.NullDeviance
	}
	return shares
}

// Passes returns the number of passes over the rows, without those of cross-validation.
func (p *Path) Passes() int { return p.fits.Passes }

// Model fits the model at a λ, which need not be on the path. It reads the data
// again, and returns [ErrChanged] if they have changed. It takes [Context] and [Progress].
func (p *Path) Model(lambda float64, options ...Option) (_ *Model, err error) {
	defer parallel.Catch(&err)
	if p.frame.storage.isTemporary() {
		return nil, fmt.Errorf("%w: the path was streamed; fit again with ElasticNet(%v, %v)",
			ErrNoRows, lambda, p.Alpha())
	}
	c, err := configure("Path.Model", options)
	if err != nil {
		return nil, err
	}
	// The model gets its own copy of the settings, with λ, and without the clusters that served only the folds.
	f, r, net := *p.frame, *p.frame.request, *p.frame.net
	f.request = &r
	r.net, r.covariance = &net, covariance{}
	r.ctx, r.settings.Progress = c.ctx, c.settings.Progress
	r.given = slices.Clip(r.given) // The option appends to this list, which concurrent calls share.
	ElasticNet(lambda, net.Alpha)(&r.config)
	if r.err != nil {
		return nil, r.err
	}
	err = f.storage.verify(func() error { return f.compareChecksums(c.ctx, f.evaluated, everyColumn, p.checksums) })
	if err != nil {
		return nil, err
	}
	return f.fit()
}
