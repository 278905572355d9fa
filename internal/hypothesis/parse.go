// Package hypothesis reads linear hypotheses about coefficients, and gives the p-values and critical values of tests.
package hypothesis

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/goglm/goglm/internal/display"
	"github.com/goglm/goglm/internal/linalg"
	"github.com/goglm/goglm/internal/suggest"
	"github.com/goglm/goglm/internal/vec"
)

// A Linear hypothesis says that a weighted sum of coefficients has a value.
type Linear struct {
	Weights linalg.Sparse
	Value   float64
}

// Parse reads a hypothesis such as "2*x1 - x2 = 1". Each side is a sum of products, and each product has numbers and
// at most one coefficient. With no "=", the right side is zero.
func Parse(text string, names []string) (Linear, error) {
	p := parser{names: names, weights: make([]float64, len(names)), side: 1}
	p.startProduct()
	for rest := strings.TrimSpace(text); rest != ""; rest = strings.TrimSpace(rest) {
		length, err := p.readToken(rest)
		if err != nil {
			return Linear{}, err
		}
		rest = rest[length:]
	}
	if p.wantsOperand {
		return Linear{}, errors.New("it ends too early")
	}
	p.endProduct()
	if !vec.Finite(p.weights) || !vec.Finite([]float64{p.value}) {
		return Linear{}, errors.New("it has a number that is too large")
	}
	if !slices.ContainsFunc(p.weights, func(w float64) bool { return w != 0 }) {
		return Linear{}, errors.New("it says nothing about a coefficient")
	}
	return Linear{linalg.SparseOf(p.weights), p.value}, nil
}

type parser struct {
	names   []string
	weights []float64
	value   float64
	side    float64 // 1 left of the "=", and -1 right of it

	// These describe the product that is being read.
	factor       float64
	coefficient  int // -1 if it has none so far
	wantsOperand bool
}

func (p *parser) startProduct() {
	p.factor, p.coefficient, p.wantsOperand = 1, -1, true
}

// endProduct moves a multiple of a coefficient to the left side, or a number to the right.
func (p *parser) endProduct() {
	if p.coefficient >= 0 {
		p.weights[p.coefficient] += p.side * p.factor
	} else {
		p.value -= p.side * p.factor
	}
	p.startProduct()
}

var leadingNumber = regexp.MustCompile(`^(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?`)

// readToken reads the name, number or operator that starts a text, and returns its length.
func (p *parser) readToken(text string) (int, error) {
	index, length := longestName(text, p.names)
	number := leadingNumber.FindString(text)
	switch {
	case p.wantsOperand && index >= 0 && p.coefficient < 0 && length >= len(number):
		p.coefficient, p.wantsOperand = index, false
		return length, nil
	case p.wantsOperand && number != "":
		value, _ := strconv.ParseFloat(number, 64) // The only error is overflow, which Parse reports.
		p.factor *= value
		p.wantsOperand = false
		return len(number), nil
	case text[0] == '+' || text[0] == '-':
		if !p.wantsOperand {
			p.endProduct()
		}
		if text[0] == '-' {
			p.factor = -p.factor
		}
		return 1, nil
	case !p.wantsOperand && text[0] == '*':
		p.wantsOperand = true
		return 1, nil
	case !p.wantsOperand && text[0] == '=' && p.side > 0:
		p.endProduct()
		p.side = -1
		return len(text) - len(strings.TrimLeft(text, "=")), nil
	}
	if nearest, ok := suggest.Nearest(strings.Fields(text)[0], p.names); ok && index < 0 {
		return 0, fmt.Errorf("there is no coefficient at %q: did you mean %q?", text, nearest)
	}
	return 0, fmt.Errorf("cannot read %q: write sums of numbers times coefficients, which are %s",
		text, display.Some(p.names))
}

// longestName returns the index and the length of the longest name that starts a text, or an index of -1.
// Names may hold spaces and operators, so the text cannot be split into tokens first.
func longestName(text string, names []string) (index, length int) {
	index = -1
	for j, name := range names {
		if strings.HasPrefix(text, "`") { // The name is quoted, as in a formula.
			name = "`" + name + "`"
		}
		rest, found := strings.CutPrefix(text, name)
		if found && len(name) > length && (rest == "" || strings.IndexByte(" +-*=", rest[0]) >= 0) {
			index, length = j, len(name)
		}
	}
	return index, length
}
