package glm

import (
	"errors"
	"fmt"
	"slices"

	"github.com/goglm/goglm/internal/formula/binding"
	"github.com/goglm/goglm/internal/formula/syntax"
	"github.com/goglm/goglm/table"
)

// withResponses calls a function with the frame of new rows, of which only the response and the weights are read,
// and coded as in the fit. A temporary copy of the source lasts as long as the call.
func (m *Model) withResponses(source table.Source, c config, use func(*modelFrame) error) error {
	response, err := m.est.Bound.ResponseFormula()
	if err != nil {
		return err
	}
	c.offsets = nil // the model's formula has them
	m.inheritWeights(&c)
	t, isTable := source.(*table.Table)
	var storage rowStorage = inMemory{}
	switch {
	case source == nil || isTable && t == nil:
		return errors.New("the table is nil")
	case isTable:
		t, err = c.withRules(t, false)
		if err == nil {
			t, err = m.asTrained(t)
		}
	default:
		var spool *table.Spool
		spool, err = m.spoolNewRows(source, &c, response)
		if err == nil {
			defer spool.Close()
			t, storage = spool.Header(), spooled{spool: spool}
		}
	}
	if err != nil {
		return err
	}
	if err := c.checkInherited(t); err != nil {
		return err
	}
	r, err := newRequest(response.String(), t, m.family, c)
	if err != nil {
		return err
	}
	r.storage, r.family, r.knownClasses, r.exposure = storage, m.family, m.est.ResponseLevels, m.est.Exposure
	rows, err := r.bind(false)
	if errors.Is(err, binding.ErrNoRows) {
		return errors.New("there are no rows to score: none is in the subset and has both a response and a weight")
	}
	if err != nil {
		return err
	}
	return use(rows)
}

// spoolNewRows copies the columns that scoring needs, read as the training rows were.
func (m *Model) spoolNewRows(source table.Source, c *config, response *syntax.Formula) (*table.Spool, error) {
	if err := (spooled{}).checkValues(c); err != nil {
		return nil, err
	}
	modelled := slices.Concat(m.inputNames(), response.Names())
	needed := slices.Concat(modelled, c.namedColumns())
	options := []table.Option{table.Select(func([]string) []string { return needed })}
	for _, input := range m.Inputs() {
		if input.Kind == table.Text {
			options = append(options, table.KeepText(input.Name))
		}
	}
	return table.NewSpool(c.ctx, source, slices.Concat(c.reading, m.readOptionsFor(modelled), options)...)
}

// inheritWeights takes over the columns of the fit's weights and frequencies, unless the options name others.
func (m *Model) inheritWeights(c *config) {
	if c.nameOf(weightsKind) == "" {
		c.weights = m.est.Weights
	}
	if c.nameOf(frequenciesKind) == "" {
		c.frequencies = m.est.Frequencies
	}
}

// checkInherited returns an error if new rows lack the weights or frequencies that they take over from the model.
func (c *config) checkInherited(t *table.Table) error {
	t = t.Respelled([]string{c.weights, c.frequencies})
	for _, role := range []struct {
		kind                 optionKind
		column, option, flag string
	}{{weightsKind, c.weights, "Weights", "weights"}, {frequenciesKind, c.frequencies, "Frequencies", "freq"}} {
		if role.column != "" && c.nameOf(role.kind) == "" && !t.Has(role.column) {
			return fmt.Errorf(`the model was fitted with %s in %q, which the new rows lack; `+
				`give theirs as an option, or %s("") (--%s "") to count all rows alike`,
				role.kind, role.column, role.option, role.flag)
		}
	}
	return nil
}
