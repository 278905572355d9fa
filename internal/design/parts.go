package design

import "context"

// Data returns the rows of the matrix.
func (p *plan) Data() *Data { return p.data }

// Within returns the matrix on one part of its data. A matrix in memory is its own one part.
func (m *Matrix) Within(part *Data) (*Matrix, error) {
	if m.data.Parts == nil {
		return m, nil
	}
	p, err := newPlan(part, m.basis)
	if err != nil {
		return nil, err
	}
	p.nestings, p.levels, p.places, p.blockRows = m.nestings, m.levels, m.places, m.blockRows
	return &Matrix{plan: p, omit: Union(part.Omit, m.removed.In(part.Index)), every: m.every / m.partsApart()}, nil
}

// partsApart is how many parts a sample moves on by. It keeps enough of them to stand for sorted rows.
func (m *Matrix) partsApart() int {
	const fewestParts = 12
	for apart := min(m.every, m.data.NumParts()/fewestParts); apart > 1; apart-- {
		if m.every%apart <= m.every/8 {
			return apart
		}
	}
	return 1
}

// Sum is [Data.Sum] with the matrix on each part.
func (m *Matrix) Sum(
	ctx context.Context, size, peaks int, visit func(part *Matrix, sum []float64) error,
) ([]float64, error) {
	data := m.data
	if apart := m.partsApart(); apart > 1 {
		data = data.everyNth(apart)
	}
	return data.Sum(ctx, size, peaks, func(rows *Data, sum []float64) error {
		part, err := m.Within(rows)
		if err != nil {
			return err
		}
		return visit(part, sum)
	})
}

// Collect is [Data.Collect] with the matrix on each part.
func (m *Matrix) Collect(ctx context.Context, take func(part *Matrix) ([]float64, error)) ([]float64, error) {
	return m.data.Collect(ctx, func(rows *Data) ([]float64, error) {
		part, err := m.Within(rows)
		if err != nil {
			return nil, err
		}
		return take(part)
	})
}
