package plots

import (
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
)

// An axis is the range of a chart's numbers, or a list of names at 0, -1, -2 and so on.
type axis struct {
	label       string
	lo, hi      float64
	used, fixed bool
	names       []string
	// logarithmic says that the numbers are logs to base 10, and that the ticks show what they are logs of.
	logarithmic bool
}

// These keep the arithmetic of an axis clear of overflow and rounding.
const (
	maxDrawable      = 1e300
	minDrawable      = 1e-290 // an axis with only smaller numbers is taken to hold only zero
	minRelativeRange = 1e-12  // a narrower range is only rounding error
	tickSlack        = 1e-9   // keeps a tick that rounding has put just past an end
)

// drawable leaves out NaN, the infinities, and numbers whose differences would overflow.
func drawable(v float64) bool { return math.Abs(v) < maxDrawable }

func onlyDrawable(values []float64) []float64 {
	return slices.DeleteFunc(slices.Clone(values), func(v float64) bool { return !drawable(v) })
}

func sortedDrawable(values []float64) []float64 {
	sorted := onlyDrawable(values)
	slices.Sort(sorted)
	return sorted
}

func (a *axis) include(v float64) {
	switch {
	case a.fixed || !drawable(v):
	case a.used:
		a.lo, a.hi = min(a.lo, v), max(a.hi, v)
	default:
		a.lo, a.hi, a.used = v, v, true
	}
}

// limits leaves a margin around the data, and widens a range that is only rounding error.
func (a *axis) limits() (lo, hi float64) {
	size, margin := max(math.Abs(a.lo), math.Abs(a.hi)), 0.05*(a.hi-a.lo)
	switch {
	case a.names != nil:
		return 0.4 - float64(len(a.names)), 0.6
	case size < minDrawable:
		margin = 1
	case a.hi-a.lo < minRelativeRange*size:
		margin = size / 10
	case a.fixed:
		margin = 0
	}
	return a.lo - margin, a.hi + margin
}

// apply sets up gonum's axis, given its approximate length. A name wider than nameWidth is shortened.
func (a *axis) apply(to *plot.Axis, length, nameWidth vg.Length, horizontal bool) {
	to.Min, to.Max = a.limits()
	to.Padding = 0
	to.Color = grey
	to.Label.Text = shortened(a.label, labelSize, length)
	to.Label.TextStyle = restyled(to.Label.TextStyle, labelSize)
	to.Label.Padding = 4
	to.Tick.Label = restyled(to.Tick.Label, smallSize)
	to.Tick.Length = 3
	to.Tick.Color = grey
	if a.names != nil {
		to.Tick.Marker = a.nameTicks(nameWidth)
	} else {
		to.Tick.Marker = a.numberTicks(length, horizontal)
	}
}

func (a *axis) nameTicks(width vg.Length) (ticks plot.ConstantTicks) {
	for i, name := range a.names {
		ticks = append(ticks, plot.Tick{Value: -float64(i), Label: shortened(name, smallSize, width) + " "})
	}
	return ticks
}

// numberTicks returns as many ticks as have room for their labels, up to about seven.
func (a *axis) numberTicks(length vg.Length, horizontal bool) (ticks plot.ConstantTicks) {
	const mostTicks = 7.0
	lo, hi := a.limits()
	for n := mostTicks; n >= 1; n-- {
		if a.logarithmic {
			ticks = logTicks(lo, hi, n)
		} else {
			ticks = roundTicks(lo, hi, n)
		}
		room := vg.Length(2 * smallSize)
		for _, t := range ticks {
			if horizontal {
				room = max(room, textWidth(t.Label, smallSize)+12)
			}
		}
		if room*vg.Length(len(ticks)) <= length {
			break
		}
	}
	return ticks
}

// logTicks returns about n ticks at round numbers, between two logs to base 10.
func logTicks(lo, hi, n float64) (ticks []plot.Tick) {
	const nearlyLinear = 0.8 // powers of ten, below which too few of 1, 2 and 5 would be in the range
	add := func(log float64, label string) {
		if log >= lo && log <= hi {
			ticks = append(ticks, plot.Tick{Value: log, Label: label})
		}
	}
	if hi-lo < nearlyLinear {
		for _, t := range roundTicks(math.Pow(10, lo), math.Pow(10, hi), n) {
			add(math.Log10(t.Value), t.Label)
		}
		return ticks
	}
	multiples, step := []float64{1}, math.Ceil((hi-lo)/n)
	if 3*(hi-lo) <= n+2 {
		multiples = []float64{1, 2, 5}
	}
	for exponent := step * math.Floor(lo/step); exponent <= hi; exponent += step {
		for _, multiple := range multiples {
			add(exponent+math.Log10(multiple), strconv.FormatFloat(multiple*math.Pow10(int(exponent)), 'g', 6, 64))
		}
	}
	return ticks
}

// roundTicks returns about n multiples of 1, 2 or 5 times a power of ten, with just the digits that tell them apart.
func roundTicks(lo, hi, n float64) (ticks []plot.Tick) {
	exponent := int(math.Floor(math.Log10((hi - lo) / n)))
	step := math.Pow10(exponent)
	switch ratio := (hi - lo) / n / step; {
	case ratio > 7:
		step, exponent = 10*step, exponent+1
	case ratio > 3:
		step *= 5
	case ratio > 1.4:
		step *= 2
	}
	magnitude := int(math.Floor(math.Log10(max(math.Abs(lo), math.Abs(hi)))))
	for k := math.Ceil(lo/step - tickSlack); k <= hi/step+tickSlack; k++ {
		label := strconv.FormatFloat(k*step, 'f', max(0, -exponent), 64)
		if k == 0 {
			label = "0"
		} else if exponent > 5 || magnitude < -4 {
			label = strconv.FormatFloat(k*step, 'e', max(0, magnitude-exponent), 64)
		}
		ticks = append(ticks, plot.Tick{Value: min(max(k*step, lo), hi), Label: label})
	}
	return ticks
}
