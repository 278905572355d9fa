package formula

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
)

// registered maps a name to a user's function.
var registered sync.Map

// Register makes a row-wise function available to all formulas. The function
// must depend only on its arguments, must not keep them, and is called from many
// goroutines. It is not called for a row with a missing argument. A program that
// loads a saved formula must register the same functions first. A name can be
// registered only once.
func Register(name string, f func(args ...float64) float64) error {
	switch {
	case f == nil:
		return errors.New("formula: cannot register a nil function")
	case quoteName(name) != name:
		return fmt.Errorf("formula: %q is not a valid function name", name)
	case slices.Contains(builtinNames(), name):
		return fmt.Errorf("formula: %s is a built-in function", name)
	}
	if _, taken := registered.LoadOrStore(name, f); taken {
		return fmt.Errorf("formula: the function %s is already registered", name)
	}
	return nil
}

func (c *compiler) userCall(n *node, f func(...float64) float64) *expr {
	if len(n.args) > maxDense {
		fail(n, "%s has more than the limit of %d arguments", n.text, maxDense)
	}
	args := c.unnamedNumbers(n)
	return newExpr(n, numeric, args, func(b *block, dst []float64) {
		rows := len(dst)
		columns, row := b.numbers.push(rows*len(args)), b.numbers.push(len(args))
		for j, arg := range args {
			arg.read(b, columns[j*rows:][:rows])
		}
		defer namePanic(n.text)
		for i := range dst {
			for j := range row {
				row[j] = columns[j*rows+i]
			}
			if dst[i] = math.NaN(); !slices.ContainsFunc(row, math.IsNaN) {
				dst[i] = f(row...)
			}
		}
		b.numbers.pop()
		b.numbers.pop()
	})
}

func namePanic(function string) {
	if value := recover(); value != nil {
		panic(fmt.Sprintf("the registered function %s: %v", function, value))
	}
}
